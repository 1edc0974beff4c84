/* Replies that are made here and freed by freeReplyObject(). */
#include "core/rewrite.h"

#include <stdlib.h>

/* An application can replace the allocator of hiredis 1.x. 0.14 frees with free(). */
#if HIREDIS_MAJOR >= 1
#define ALLOCATE hi_calloc
#else
#define ALLOCATE calloc
#endif

static redisReply *new_reply(int type) {
    redisReply *const reply = ALLOCATE(1, sizeof *reply);
    if (reply)
        reply->type = type;
    return reply;
}

static redisReply *new_string(int type, pat_str text) {
    redisReply *const reply = new_reply(type);
    if (reply)
        reply->str = ALLOCATE(text.len + 1, 1);
    if (!reply || !reply->str) {
        pat__reply_free(reply);
        return NULL;
    }
    pat__join(reply->str, &text, 1);
    reply->len = text.len;
    return reply;
}

redisReply *pat__reply_new_int(int64_t value) {
    redisReply *const reply = new_reply(REDIS_REPLY_INTEGER);
    if (reply)
        reply->integer = value;
    return reply;
}

redisReply *pat__reply_new_text(pat_str text) {
    return new_string(REDIS_REPLY_STRING, text);
}

redisReply *pat__reply_new_error(pat_str text) {
    return new_string(REDIS_REPLY_ERROR, text);
}

redisReply *pat__reply_new_nil(void) {
    return new_reply(REDIS_REPLY_NIL);
}

redisReply *pat__reply_new_empty_array(size_t count) {
    redisReply *const reply = new_reply(REDIS_REPLY_ARRAY);
    if (!reply || count == 0)
        return reply;
    reply->element = ALLOCATE(count, sizeof(redisReply *));
    if (!reply->element) {
        freeReplyObject(reply);
        return NULL;
    }
    reply->elements = count;
    return reply;
}

redisReply *pat__reply_new_array(redisReply *const *elements, size_t count) {
    bool complete = true;
    for (size_t i = 0; i < count; i++)
        complete &= elements[i] != NULL;
    redisReply *const reply = complete ? pat__reply_new_empty_array(count) : NULL;
    for (size_t i = 0; i < count; i++) {
        if (reply)
            reply->element[i] = elements[i];
        else
            pat__reply_free(elements[i]);
    }
    return reply;
}

/* NOLINTNEXTLINE(misc-no-recursion): the connection limits how deeply a reply is nested. */
redisReply *pat__reply_copy(const redisReply *reply) {
    if (reply->str)
        return new_string(reply->type, (pat_str){reply->str, reply->len});
    if (reply->type != REDIS_REPLY_ARRAY)
        return pat__reply_is_nil(reply) ? pat__reply_new_nil() : pat__reply_new_int(reply->integer);
    redisReply *const copy = pat__reply_new_empty_array(reply->elements);
    for (size_t i = 0; copy && i < reply->elements; i++) {
        copy->element[i] = pat__reply_copy(reply->element[i]);
        if (!copy->element[i]) {
            freeReplyObject(copy);
            return NULL;
        }
    }
    return copy;
}
