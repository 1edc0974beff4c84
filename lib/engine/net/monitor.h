/* A client's statistics and events. Every engine that works for the client reports here, whichever
 * thread it runs on. */
#ifndef PAT__MONITOR_H
#define PAT__MONITOR_H

#include "core/list.h"
#include "engine/net/url.h"
#include "patterns/monitor.h"

#include <pthread.h>
#include <stdatomic.h>

typedef atomic_uint_least64_t pat__counter;

typedef struct {
    pat__counter operations[PAT_EPROTOCOL + 1], round_trips, fused, retries, backlog, degraded;
    pat__counter latency[PAT_LATENCY_BUCKETS], latency_sum_us;

    pat_event_fn *on_event;
    void *event_arg;
    pthread_mutex_t mutex; /* Guards queued, and writes to the two fields after it. */
    pat__list queued;      /* Events that came while on_event was running. */
    atomic_bool is_reporting;
    _Atomic pthread_t reporting_thread;
} pat__monitor;

static inline void pat__count(pat__counter *counter, int64_t change) {
    atomic_fetch_add_explicit(counter, (uint64_t)change, memory_order_relaxed);
}

void pat__monitor_init(pat__monitor *monitor, pat_event_fn *on_event, void *event_arg);
void pat__monitor_destroy(pat__monitor *monitor);

/* Calls on_event, if there is one, with event and this address. If it is running already, the
 * thread that runs it delivers this event next. So events come one at a time, and reporting never
 * blocks on another thread's on_event. */
void pat__monitor_report(pat__monitor *monitor, const pat__address *address, pat_event event);

/* Adds an operation to the latency histogram. */
void pat__monitor_count_latency(pat__monitor *monitor, int64_t duration_us);

/* Whether the calling thread is inside on_event. */
bool pat__monitor_in_callback(const pat__monitor *monitor);

/* monitor may be NULL, which gives zeros. */
void pat__monitor_stats(const pat__monitor *monitor, pat_stats *out);

#endif
