#include "engine/net/monitor.h"

#include "core/text.h"

#include <stdlib.h>

typedef struct {
    pat__link link;
    pat_event event;
    char text[];
} queued_event;

void pat__monitor_init(pat__monitor *monitor, pat_event_fn *on_event, void *event_arg) {
    *monitor = (pat__monitor){
        .on_event = on_event, .event_arg = event_arg, .mutex = PTHREAD_MUTEX_INITIALIZER};
    pat__list_init(&monitor->queued);
}

void pat__monitor_destroy(pat__monitor *monitor) {
    pthread_mutex_destroy(&monitor->mutex);
}

/* The event is dropped if memory is out. */
static void enqueue(pat__monitor *monitor, const pat_event *event) {
    const pat_str address = pat_cstr(event->address), detail = pat_cstr(event->detail);
    queued_event *const queued = malloc(sizeof *queued + address.len + 1 + detail.len + 1);
    if (!queued)
        return;
    char *text = queued->text;
    queued->event = *event;
    queued->event.address = pat__copy_and_advance(&text, address).ptr;
    queued->event.detail = pat__copy_and_advance(&text, detail).ptr;
    pat__list_init(&queued->link);
    pat__list_move(&monitor->queued, &queued->link);
}

/* The mutex must be held. It is released during the callback. */
static void deliver(pat__monitor *monitor, const pat_event *event) {
    pthread_mutex_unlock(&monitor->mutex);
    monitor->on_event(event, monitor->event_arg);
    pthread_mutex_lock(&monitor->mutex);
}

void pat__monitor_report(pat__monitor *monitor, const pat__address *address, pat_event event) {
    if (!monitor->on_event)
        return;
    const pat__label label = pat__address_label(address);
    event.address = label.text;
    event.detail = event.detail ? event.detail : "";
    pthread_mutex_lock(&monitor->mutex);
    if (monitor->is_reporting) {
        enqueue(monitor, &event);
    } else {
        monitor->reporting_thread = pthread_self();
        monitor->is_reporting = true;
        deliver(monitor, &event);
        while (!pat__list_empty(&monitor->queued)) {
            queued_event *const next = PAT__CONTAINER_OF(monitor->queued.next, queued_event, link);
            pat__list_remove(&next->link);
            deliver(monitor, &next->event);
            free(next);
        }
        monitor->is_reporting = false;
    }
    pthread_mutex_unlock(&monitor->mutex);
}

bool pat__monitor_in_callback(const pat__monitor *monitor) {
    return monitor->is_reporting && pthread_equal(monitor->reporting_thread, pthread_self());
}

static const int64_t latency_bounds_us[PAT_LATENCY_BUCKETS] = {
    100, 250, 500, 1000, 2500, 5000, 10000, 25000, 100000, 500000, 2500000, INT64_MAX};

int64_t pat_latency_bound_us(size_t bucket) {
    return bucket < PAT_LATENCY_BUCKETS ? latency_bounds_us[bucket] : INT64_MAX;
}

void pat__monitor_count_latency(pat__monitor *monitor, int64_t duration_us) {
    size_t bucket = 0;
    while (duration_us > latency_bounds_us[bucket])
        bucket++;
    pat__count(&monitor->latency[bucket], 1);
    pat__count(&monitor->latency_sum_us, duration_us);
}

void pat__monitor_stats(const pat__monitor *monitor, pat_stats *out) {
    *out = (pat_stats){0};
    if (!monitor)
        return;
    for (size_t i = 0; i < PAT__COUNT(monitor->operations); i++)
        out->operations[i] = monitor->operations[i];
    out->round_trips = monitor->round_trips;
    out->fused = monitor->fused;
    out->retries = monitor->retries;
    out->backlog = monitor->backlog;
    out->degraded = monitor->degraded;
    for (size_t i = 0; i < PAT_LATENCY_BUCKETS; i++)
        out->latency[i] = monitor->latency[i];
    out->latency_sum_us = monitor->latency_sum_us;
}
