/* Following the primary that sentinels name. A round asks them all at once.
 *
 * After a manual failover the old primary stays up and acknowledges writes that will be lost, and
 * nothing on its connection says so. Its address is therefore trusted only for a short time after a
 * round: a busy client begins rounds in the background, and one that was idle asks before it sends.
 */
#ifndef PAT__SENTINEL_H
#define PAT__SENTINEL_H

#include "engine/routing/sentinel_link.h"
#include "engine/routing/topology.h"

/* Zeroed apart from topology, it is ready. */
typedef struct {
    pat__topology *topology;
    size_t count; /* 0 until the first round. */
    pat__sentinel_link *links;
    pat__sentinel_vote *votes;

    uint64_t round;
    int64_t began_ms;
    bool is_asking;
    int64_t trusted_ms; /* When the primary was last known to be right. 0 if it is in doubt. */
    pat__timer timer;
} pat__sentinel;

/* Whether commands may go to the primary now. If not, the next flush begins a round. */
bool pat__sentinel_trusts_primary(pat__sentinel *sentinel);

/* Makes commands wait for a round that begins from now on. */
void pat__sentinel_distrust(pat__sentinel *sentinel);

/* Call it in each turn. While is_busy, it begins a round five times a second. */
void pat__sentinel_flush(pat__sentinel *sentinel, bool is_busy);

void pat__sentinel_close(pat__sentinel *sentinel);

#endif
