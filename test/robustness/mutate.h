/* Well-formed replies of the wrong shape. */
#ifndef ROBUSTNESS_MUTATE_H
#define ROBUSTNESS_MUTATE_H

#include "support/rng.h"

#include <hiredis.h>

/* Where choices come from: a fuzzer's bytes while there are any, and then random numbers. */
typedef struct {
    const uint8_t *bytes;
    size_t size;
    rng random;
} dice;

/* A number below count, which is at most 65,536. */
size_t roll(dice *d, size_t count);

/* Free what these return with freeReplyObject(). */
redisReply *reply_copy(const redisReply *reply);
redisReply *reply_of_text(int type, const char *bytes, size_t length);
redisReply *reply_invent(dice *d);

/* Changes one thing, at any depth. */
void reply_mutate(dice *d, redisReply **reply);

#endif
