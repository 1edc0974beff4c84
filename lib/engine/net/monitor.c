#include "engine/net/monitor.h"

#include "core/text.h"

void pat__monitor_init(pat__monitor *monitor, pat_event_fn *on_event, void *event_arg) {
    *monitor = (pat__monitor){
        .on_event = on_event, .event_arg = event_arg, .mutex = PTHREAD_MUTEX_INITIALIZER};
}

void pat__monitor_destroy(pat__monitor *monitor) {
    pthread_mutex_destroy(&monitor->mutex);
}

void pat__monitor_report(pat__monitor *monitor, const pat__address *address, pat_event event) {
    if (!monitor->on_event)
        return;
    const pat__label label = pat__address_label(address);
    event.address = label.text;
    event.detail = event.detail ? event.detail : "";
    pthread_mutex_lock(&monitor->mutex);
    monitor->reporting_thread = pthread_self();
    monitor->is_reporting = true;
    monitor->on_event(&event, monitor->event_arg);
    monitor->is_reporting = false;
    pthread_mutex_unlock(&monitor->mutex);
}

bool pat__monitor_in_callback(const pat__monitor *monitor) {
    return monitor->is_reporting && pthread_equal(monitor->reporting_thread, pthread_self());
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
}
