/* watched - one client whose events are recorded, for tests that arrange their own servers. */
#ifndef SUPPORT_WATCHED_H
#define SUPPORT_WATCHED_H

#include "test.h"

extern pat_client *watched;

/* Replaces the client and forgets its events. The timeout defaults to PATIENCE_MS. */
void watched_open(pat_client_options options);
void watched_close(void);

/* How many events of a kind there were, and the last of them. */
int watched_count(pat_event_kind kind);
pat_event watched_last(pat_event_kind kind);

pat_stats watched_stats(void);

/* A write that can be audited, and how often s has applied it. */
pat_op tally(void);
int64_t tally_on(const server *s);

/* tally() must fail with this status, long before the default timeout. Yields the pat_error. */
#define REFUSED_PROMPTLY(status) watched_refusal(PLACE("tally()"), status)
pat_error watched_refusal(source_place at, pat_status status);

#endif
