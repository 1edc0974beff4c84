/* From the state that a script reports to a verdict. Scripts only decide: the waits are worked out
 * here, where arithmetic costs the server nothing. Each algorithm's file in includes/ describes its
 * state. */
#ifndef PAT__VERDICT_H
#define PAT__VERDICT_H

#include "patterns/ratelimit/packed.h"

/* Returns false if the report cannot be true of this limiter and cost. */
bool pat__verdict_from_report(const pat_ratelimit *limiter, const pat__moment *moment,
                              int64_t server_us, int64_t cost, const pat__report *report,
                              pat_verdict *verdict);

/* Checks a verdict that the caller has handed back. */
bool pat__check_spent(pat__op *op, const pat_verdict *spent);

/* Turns a reported state into what it was before the call spent its last units. is_all says that
 * the call spent no more than those. Returns false if the state does not hold so many. */
bool pat__state_unspend(const pat_ratelimit *limiter, pat__limit_state *state, int64_t units,
                        bool is_all);

#endif
