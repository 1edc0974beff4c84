#include "engine/pipeline/shared.h"

#include "core/clock.h"
#include "core/number.h"

#include <stdlib.h>

enum {
    ROLE_CHECK_MS = 500,
    ROLE_TRUST_MS = 1000, /* After so long, a publish waits for the check. */
    /* A close that came this soon after a reply could as well have come just after the write. */
    JUST_READ_US = 20
};

pat__shared *pat__shared_open(pat__endpoint *endpoint) {
    pat__shared *const shared = malloc(sizeof *shared);
    if (!shared || !pat__pipeline_open(&shared->pipeline, endpoint, false)) {
        free(shared);
        return NULL;
    }
    pat__list_init(&shared->link);
    pat__list_init(&shared->deferred);
    shared->role_checked_ms = 0;
    shared->awaits_role = false;
    return shared;
}

void pat__shared_free(pat__shared *shared) {
    static const pat_error unneeded = {PAT_EUNAVAILABLE, "the connection was closed", {0}};
    pat__pipeline_close(&shared->pipeline, &unneeded);
    pat__list_remove(&shared->link);
    free(shared);
}

void pat__shared_poll_if_idle(pat__shared *shared) {
    const pat__pipeline *const pipeline = &shared->pipeline;
    if (pat__pipeline_is_ready(pipeline) && (pipeline->awaited == 0 || pipeline->was_silent) &&
        pat__monotonic_us() - pipeline->connection->last_read_us > JUST_READ_US)
        pat__connection_poll(pipeline->connection);
}

static void on_hello(pat__pipeline *pipeline, const pat__server_call *call) {
    PAT__CONTAINER_OF(pipeline, pat__shared, pipeline)->awaits_role = false;
    if (pat__hello_says_replica(call->reply))
        pipeline->endpoint->events->demoted(pipeline);
}

/* A replica refuses a pattern's write, which makes asking unnecessary. */
static bool has_telling_write(const pat__list *queue) {
    PAT__EACH (at, queue)
        if (pat__command_at(at)->effect.writes && !pat__command_at(at)->op->is_barrier)
            return true;
    return false;
}

static bool has_publish(const pat__list *queue) {
    PAT__EACH (at, queue)
        if (pat__command_at(at)->publishes)
            return true;
    return false;
}

static void check_role_if_due(pat__shared *shared, const pat__list *queue) {
    pat__pipeline *const pipeline = &shared->pipeline;
    const int64_t now = pipeline->endpoint->reactor->now_ms;
    const int64_t age_ms = now - pat__max(shared->role_checked_ms, pipeline->last_write_ms);
    if (age_ms < ROLE_CHECK_MS || !pat__connection_server(pipeline->connection)->is_primary)
        return;
    shared->awaits_role = age_ms >= ROLE_TRUST_MS && has_publish(queue);
    if (!shared->awaits_role && has_telling_write(queue))
        return;
    shared->role_checked_ms = now;
    pat__pipeline_send(pipeline, PAT__PARTS(PAT__LIT("HELLO"), PAT__LIT("2")), on_hello);
}

void pat__shared_write(pat__shared *shared, pat__list *queue, bool check_role) {
    if (check_role && !shared->awaits_role)
        check_role_if_due(shared, queue);
    if (shared->awaits_role)
        pat__connection_flush(shared->pipeline.connection);
    else
        pat__pipeline_write(&shared->pipeline, queue, &shared->deferred);
}

pat__command *pat__shared_next_deferred(const pat__shared *shared) {
    const pat__list *const sent = &shared->pipeline.sent;
    if (pat__list_empty(&shared->deferred))
        return NULL;
    pat__command *const next = pat__command_at(shared->deferred.next);
    return pat__list_empty(sent) ||
                   pat__command_at(sent->next)->delivery.end_offset > next->delivery.end_offset
               ? next
               : NULL;
}
