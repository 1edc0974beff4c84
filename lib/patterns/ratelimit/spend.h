/* Calling spend.lua, the script for a check of one limit. Checks that wait together are fused into
 * one call, in which all charges to one subject are merged into one item. */
#ifndef PAT__SPEND_H
#define PAT__SPEND_H

#include "patterns/ratelimit/limiter.h"

/* Adds the command. op's handle is the limiter, and cost is from 1 to its capacity. However it is
 * sent, the reply is the report on this charge alone. */
void pat__send_spend(pat__op *op, pat_str subject, int64_t cost, int64_t now_ms);

#endif
