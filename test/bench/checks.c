/* Checks that many cases share. */
#include "bench.h"

bool bench_is_integer(const redisReply *reply, size_t nth) {
    (void)nth;
    return reply->type == REDIS_REPLY_INTEGER;
}

bool bench_is_string(const redisReply *reply, size_t nth) {
    (void)nth;
    return reply->type == REDIS_REPLY_STRING;
}

bool bench_is_not_nil(const redisReply *reply, size_t nth) {
    (void)nth;
    return reply->type != REDIS_REPLY_NIL;
}

bool bench_is_true(const void *arg, uint64_t i, void *result) {
    (void)arg, (void)i;
    return *(const bool *)result;
}
