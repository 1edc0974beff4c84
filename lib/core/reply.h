/* Reading replies. Nothing here trusts the shape: each reader says whether it fitted. */
#ifndef PAT__REPLY_H
#define PAT__REPLY_H

#include "core/server_error.h"

#include <hiredis.h>

static inline void pat__reply_free(redisReply *reply) {
    if (reply)
        freeReplyObject(reply);
}

static inline bool pat__reply_is_error(const redisReply *reply) {
    return reply->type == REDIS_REPLY_ERROR;
}

static inline bool pat__reply_is_nil(const redisReply *reply) {
    return reply->type == REDIS_REPLY_NIL;
}

/* Maps and sets count too: the caller's own context may speak RESP3. */
static inline bool pat__reply_is_array(const redisReply *reply) {
#ifdef REDIS_REPLY_MAP
    if (reply->type == REDIS_REPLY_MAP || reply->type == REDIS_REPLY_SET)
        return true;
#endif
    return reply->type == REDIS_REPLY_ARRAY;
}

static inline bool pat__reply_has(const redisReply *reply, size_t elements) {
    return pat__reply_is_array(reply) && reply->elements == elements;
}

/* The text, which the reply owns and terminates. */
bool pat__reply_text(const redisReply *reply, pat_str *text);

/* Numbers may come as text, since Lua cannot return large or fractional ones otherwise. */
bool pat__reply_int(const redisReply *reply, int64_t *value);
bool pat__reply_double(const redisReply *reply, double *value);

/* Reads an array's leading elements, one per letter of shape, through the pointers that follow:
 * i int64_t, n the same from 0 to 2^53, d double, s pat_str, a const redisReply * (an array).
 * The array must have exactly that many, unless shape ends in '+'. */
bool pat__reply_unpack(const redisReply *reply, const char *shape, ...);

/* Takes one of struct.pack('<d') off the front of bytes. A batch script packs an item's numbers,
 * because the server spends more on a nested array than on a command. */
bool pat__take_double(pat_str *bytes, double *value);
bool pat__take_count(pat_str *bytes, int64_t *value); /* A whole number from 0 to 2^53. */

/* Whether reply is an array of strings only. Adds their lengths and terminators to *bytes. */
bool pat__reply_strings(const redisReply *reply, size_t *bytes);

/* The text of an element of an array that pat__reply_strings() accepted. */
static inline pat_str pat__string_at(const redisReply *array, size_t index) {
    return (pat_str){array->element[index]->str, array->element[index]->len};
}

/* The value under name in an array of names and values, or NULL. */
const redisReply *pat__reply_find(const redisReply *reply, const char *name);

#endif
