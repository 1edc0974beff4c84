#include "engine/pipeline/shared.h"

#include "core/clock.h"
#include "core/number.h"
#include "engine/pipeline/check_slots.lua.h"

#include <stdlib.h>

enum {
    ROLE_CHECK_MS = 500,
    ROLE_TRUST_MS = 1000, /* If the last check is older, a publish waits for a new one. */
    /* So soon after a read, polling for a closed connection is not worth a system call. */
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
    shared->awaits_role = shared->awaits_slots = false;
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

/* A replica would refuse such a write, so it checks the role as well as HELLO does. */
static bool has_pattern_write(const pat__list *queue) {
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
    if (!shared->awaits_role && has_pattern_write(queue))
        return;
    shared->role_checked_ms = now;
    pat__pipeline_send(pipeline, PAT__PARTS(PAT__LIT("HELLO"), PAT__LIT("2")), on_hello);
}

static void on_slots_checked(pat__pipeline *pipeline, const pat__server_call *call) {
    PAT__CONTAINER_OF(pipeline, pat__shared, pipeline)->awaits_slots = false;
    if (pat__reply_is_error(call->reply) && pat__classify_error(call->reply) == PAT__CROSS_SLOT)
        pipeline->endpoint->events->wants_one_slot(pipeline);
}

/* The start of keys that the user's ACL probably allows. Empty if none is known. */
static pat_str allowed_prefix(const pat__connection *connection, const pat__list *queue) {
    PAT__EACH (at, queue) {
        const pat__handle *const handle = pat__command_at(at)->op->handle;
        if (handle && handle->prefix.len > handle->name.len && pat__command_at(at)->has_item)
            return handle->prefix;
    }
    return connection->is_default_user ? PAT__LIT(PAT__LIBRARY_NAME) : PAT__LIT("");
}

/* Some proxies look like one server, and refuse keys of several slots. A fused call would find that
 * out too, but later commands would overtake it while it is sent again. So the first pipeline that
 * could be fused waits for this check. */
static void check_slots(pat__shared *shared, const pat__list *queue) {
    pat__endpoint *const endpoint = shared->pipeline.endpoint;
    const pat_str prefix = allowed_prefix(shared->pipeline.connection, queue);
    char keys[2][PAT_MAX_NAME + 64];
    const size_t length = prefix.len + sizeof "{a}" - 1;
    if (prefix.len == 0 || length > sizeof keys[0])
        return;
    pat__join(keys[0], PAT__PARTS(prefix, PAT__LIT("{a}")));
    pat__join(keys[1], PAT__PARTS(prefix, PAT__LIT("{b}")));
    pat__pipeline_send(&shared->pipeline,
                       PAT__PARTS(PAT__LIT("EVAL_RO"), check_slots_lua.source, PAT__LIT("2"),
                                  {keys[0], length}, {keys[1], length}),
                       on_slots_checked);
    endpoint->slots_checked = true;
    shared->awaits_slots = queue->next != queue->prev;
}

void pat__shared_write(pat__shared *shared, pat__list *queue) {
    pat__pipeline *const pipeline = &shared->pipeline;
    if (!pat__connection_server(pipeline->connection)->in_cluster) {
        if (!pipeline->endpoint->slots_checked &&
            !pipeline->endpoint->reactor->config->url.sentinel)
            check_slots(shared, queue);
        if (!shared->awaits_role)
            check_role_if_due(shared, queue);
    }
    if (shared->awaits_role || shared->awaits_slots)
        pat__connection_flush(pipeline->connection);
    else
        pat__pipeline_write(pipeline, queue, &shared->deferred);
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
