/* Calling the scripts that spend from one limit. Checks that wait together become one call of
 * spend_fused.lua, in which all charges to one subject are merged into one item. */
#ifndef PAT__SPEND_H
#define PAT__SPEND_H

#include "patterns/ratelimit/packed.h"

/* How the struct of an operation that calls the script begins. Its handle is the limiter. */
typedef struct {
    pat__op op;
    int64_t estimate_ms; /* The estimate of the server's time that was last sent, or 0. */
} pat__spend_op;

/* Adds the command. cost is from 1 to the capacity. may_block lets a denial begin a block. */
void pat__send_spend(pat__spend_op *self, pat_str subject, int64_t cost, const pat__moment *moment,
                     bool may_block);

/* Reads the reply, which is about this charge alone however it was sent. *server_us is set to the
 * server's time, if the script read it. Returns false if the reply has the wrong shape. */
bool pat__read_spend(const pat__spend_op *self, const pat__replies *replies, int64_t now_ms,
                     pat__report *report, int64_t *server_us);

#endif
