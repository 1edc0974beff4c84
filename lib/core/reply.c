#include "core/reply.h"

#include "core/number.h"
#include "core/text.h"

#include <math.h>
#include <stdarg.h>

bool pat__reply_text(const redisReply *reply, pat_str *text) {
    if (!reply->str || pat__reply_is_error(reply))
        return false;
    *text = (pat_str){reply->str, reply->len};
    return true;
}

bool pat__reply_int(const redisReply *reply, int64_t *value) {
    pat_str text;
    if (reply->type != REDIS_REPLY_INTEGER)
        return pat__reply_text(reply, &text) && pat__parse_int(text, value);
    *value = reply->integer;
    return true;
}

bool pat__reply_double(const redisReply *reply, double *value) {
    pat_str text;
    if (reply->type != REDIS_REPLY_INTEGER)
        return pat__reply_text(reply, &text) && pat__parse_double(text, value);
    *value = (double)reply->integer;
    return true;
}

static bool unpack_one(const redisReply *element, char letter, void *into) {
    switch (letter) {
    case 'i':
        return pat__reply_int(element, into);
    case 'n':
        return pat__reply_int(element, into) && *(int64_t *)into >= 0 &&
               *(int64_t *)into <= PAT__MAX_EXACT;
    case 'd':
        return pat__reply_double(element, into);
    case 's':
        return pat__reply_text(element, into);
    default:
        *(const redisReply **)into = element;
        return pat__reply_is_array(element);
    }
}

bool pat__reply_unpack(const redisReply *reply, const char *shape, ...) {
    const size_t count = strcspn(shape, "+");
    bool fits = pat__reply_is_array(reply) &&
                (shape[count] ? reply->elements >= count : reply->elements == count);
    va_list pointers;
    va_start(pointers, shape);
    for (size_t i = 0; fits && i < count; i++)
        fits = unpack_one(reply->element[i], shape[i], va_arg(pointers, void *));
    va_end(pointers);
    return fits;
}

bool pat__take_double(pat_str *bytes, double *value) {
    uint64_t bits = 0;
    if (bytes->len < sizeof bits)
        return false;
    for (size_t i = 0; i < sizeof bits; i++)
        bits |= (uint64_t)(unsigned char)bytes->ptr[i] << 8 * i;
    memcpy(value, &bits, sizeof bits);
    *bytes = pat__skip(*bytes, sizeof bits);
    return !isnan(*value);
}

bool pat__take_count(pat_str *bytes, int64_t *value) {
    double number;
    if (!pat__take_double(bytes, &number) || number < 0 || number > (double)PAT__MAX_EXACT)
        return false;
    *value = (int64_t)number;
    return (double)*value == number;
}

bool pat__reply_strings(const redisReply *reply, size_t *bytes) {
    if (!pat__reply_is_array(reply))
        return false;
    for (size_t i = 0; i < reply->elements; i++) {
        if (reply->element[i]->type != REDIS_REPLY_STRING)
            return false;
        *bytes += reply->element[i]->len + 1;
    }
    return true;
}

const redisReply *pat__reply_find(const redisReply *reply, const char *name) {
    pat_str text;
    for (size_t i = 0; pat__reply_is_array(reply) && i + 1 < reply->elements; i += 2)
        if (pat__reply_text(reply->element[i], &text) && pat__equal(text, pat_cstr(name)))
            return reply->element[i + 1];
    return NULL;
}
