/* Starts and stops a consumer, and runs its handler. */
#include "services/consumer/state.h"

#include "core/clock.h"
#include "services/blocking.h"

#include <limits.h>
#include <stdlib.h>

enum {
    MAX_HELD = 1000,
    DEFAULT_BATCH = 64,
    DEFAULT_DELIVERIES = 10,
    DEFAULT_CLAIM_AFTER_MS = 30000,
    DEFAULT_RETRY_MS = 1000,
    /* A request that has to connect first takes about this many iterations of the loop. */
    ITERATIONS_PER_REQUEST = 10,
    /* About 23 days. Retries backdate an entry by up to this much, which must be after 1970. */
    LONGEST_IDLE_MS = 2000000000
};

/* Moves an entry to the finished list, with what the server is to be told. */
static void set_action(pat_consumer *self, pat__held_entry *held, pat__entry_action action,
                       const char *reason) {
    held->action = action;
    held->reason = reason;
    pat__list_move(&self->finished, &held->link);
}

static bool is_over_limit(const pat_consumer *self, int64_t deliveries) {
    return self->options.max_deliveries != PAT_OFF && deliveries > self->options.max_deliveries;
}

void pat_consumer_finish(pat_consumer *consumer, const pat_stream_entry *entry,
                         pat_entry_outcome outcome) {
    if (!consumer)
        return;
    PAT__EACH (at, &consumer->running) {
        pat__held_entry *const held = pat__held_at(at);
        if (held->entry != entry)
            continue;
        if (outcome == PAT_ENTRY_DONE)
            set_action(consumer, held, PAT__ACK, NULL);
        else if (outcome == PAT_ENTRY_REJECTED)
            set_action(consumer, held, PAT__DEAD_LETTER, "rejected");
        else if (is_over_limit(consumer, entry->deliveries + 1))
            set_action(consumer, held, PAT__DEAD_LETTER, "failed");
        else
            set_action(consumer, held, PAT__RETRY, NULL);
        consumer->running_count--;
        consumer->pace.handled++;
        consumer->pace.handled_us += pat__monotonic_us() - held->started_us;
        pat__service_wake(&consumer->service, 0);
        return;
    }
}

static void report_lost(pat_consumer *self, pat_stream_id id) {
    char text[PAT_STREAM_ID_SIZE];
    pat_error error;
    if (self->options.on_lost) {
        self->options.on_lost(self, id, self->options.arg);
    } else if (self->options.on_error) {
        pat__error(&error, PAT_EDATA,
                   "entry %s of \"%.*s\" was trimmed or deleted before it was acknowledged",
                   pat_stream_id_format(id, text), PAT__SHOW(self->stream->handle.name));
        self->options.on_error(&error, self->options.arg);
    }
}

static void handle(pat_consumer *self, pat__held_entry *held) {
    const pat_stream_entry *const entry = held->entry;
    if (entry->lost) {
        set_action(self, held, PAT__ACK, NULL);
        report_lost(self, entry->id);
    } else if (is_over_limit(self, entry->deliveries)) {
        set_action(self, held, PAT__DEAD_LETTER, "abandoned");
    } else {
        pat__list_move(&self->running, &held->link);
        self->running_count++;
        held->started_us = pat__monotonic_us();
        const pat_entry_outcome outcome = self->options.on_entry(self, entry, self->options.arg);
        const bool may_finish_later = !self->service.run_outcome; /* Not in pat_consumer_run(). */
        if (outcome != PAT_ENTRY_LATER || !may_finish_later)
            pat_consumer_finish(self, entry, outcome);
    }
}

static void handle_ready(pat_consumer *self) {
    if (self->report.blocks_handlers || self->renew.blocks_handlers)
        return;
    while (!self->service.stopping && !pat__list_empty(&self->ready) &&
           self->running_count < (size_t)self->options.concurrency) {
        handle(self, pat__held_at(self->ready.next));
        if (pat__service_should_yield(&self->service))
            return;
    }
}

/* Also gives back the entries that no handler has seen. */
static void stop_fetching(pat_consumer *self) {
    pat_cancel(self->service.engine, self->read.ticket);
    pat_cancel(self->service.engine, self->claim.ticket);
    PAT__EACH (at, &self->ready)
        set_action(self, pat__held_at(at), PAT__GIVE_BACK, NULL);
}

static bool is_idle(const pat_consumer *self) {
    return self->held_count == 0 && self->read.ticket == 0 && self->claim.ticket == 0 &&
           self->report.ticket == 0 && self->renew.ticket == 0;
}

/* Handlers block the loop. Requests are started after them, so that a slow handler does not use up
 * a request's timeout before it is sent. A request may need several iterations of the loop, and
 * would time out with a slow handler in each. So after a slow one, no handler runs until the
 * outcomes and the renewal have been answered. */
static void work(pat__service *service) {
    pat_consumer *const self = PAT__CONTAINER_OF(service, pat_consumer, service);
    const int64_t began_ms = pat__monotonic_ms();
    handle_ready(self);
    const int64_t took_ms = pat__monotonic_ms() - began_ms;
    if (service->stopping)
        stop_fetching(self);
    pat__consumer_report(self);
    pat__consumer_renew(self);
    if (took_ms * ITERATIONS_PER_REQUEST > pat__engine_config(service->engine)->connect_ms) {
        self->report.blocks_handlers = self->report.ticket != 0;
        self->renew.blocks_handlers = self->renew.ticket != 0;
    }
    if (!service->stopping) {
        pat__consumer_fetch(self);
    } else if (is_idle(self)) {
        pat__handle_release(self->stream);
        pat__handle_release(self->dead);
        pat__service_free(service, self);
    }
}

static bool check_name(const char *option, const char *name, pat_error *err) {
    const size_t length = pat_cstr(name).len;
    return (length > 0 && length <= PAT_MAX_NAME) ||
           pat__error(err, PAT_EINVAL, "%s has %zu bytes; give it from 1 to %d", option, length,
                      PAT_MAX_NAME);
}

static bool check_options(const pat_stream *stream, const pat_consumer_options *options,
                          pat_error *err) {
    if (!PAT__OPTIONS_GIVEN(options, err))
        return false;
    if (!stream || !options->on_entry) {
        pat__error(err, PAT_EINVAL, "%s is NULL", stream ? "on_entry" : "stream");
        return false;
    }
    if (options->dead && pat__equal(options->dead->handle.name, stream->handle.name))
        return pat__error(err, PAT_EINVAL, "dead is the stream itself; give it another name");
    return check_name("group", options->group, err) && check_name("name", options->name, err) &&
           pat__option_range("batch", options->batch, 0, MAX_HELD, err) &&
           pat__option_range("concurrency", options->concurrency, 0, MAX_HELD, err) &&
           pat__option_range("max_deliveries", options->max_deliveries, PAT_OFF, INT_MAX, err) &&
           pat__option_range("claim_after_ms", options->claim_after_ms, 0, LONGEST_IDLE_MS, err) &&
           pat__option_range("retry_ms", options->retry_ms, 0, LONGEST_IDLE_MS, err);
}

static pat_consumer_options with_defaults(pat_consumer_options options) {
    options.batch = (int)pat__or_default(options.batch, DEFAULT_BATCH);
    options.concurrency = (int)pat__or_default(options.concurrency, 1);
    options.max_deliveries = (int)pat__or_default(options.max_deliveries, DEFAULT_DELIVERIES);
    options.claim_after_ms = pat__or_default(options.claim_after_ms, DEFAULT_CLAIM_AFTER_MS);
    options.retry_ms = pat__or_default(options.retry_ms, DEFAULT_RETRY_MS);
    return options;
}

pat_consumer *pat_consumer_start(pat_async *client, const pat_stream *stream,
                                 const pat_consumer_options *options, pat_error *err) {
    if (!pat__service_can_start(client, err) || !check_options(stream, options, err))
        return NULL;
    const pat_str group = pat_cstr(options->group), name = pat_cstr(options->name);
    const pat_stream *const dead =
        options->dead ? options->dead : pat__dead_letter_stream_new(stream, err);
    if (!dead)
        return NULL;
    if (options->dead)
        pat__handle_retain(dead);
    pat_consumer *const self = malloc(sizeof *self + group.len + 1 + name.len + 1);
    if (!self) {
        pat__handle_release(dead);
        pat__out_of_memory(err);
        return NULL;
    }
    pat__handle_retain(stream);
    *self = (pat_consumer){
        .service = {.work = work, .on_error = options->on_error, .arg = options->arg},
        .options = with_defaults(*options),
        .stream = stream,
        .dead = dead,
        .recovering = true};
    pat__pace_init(&self->pace, options);
    char *text = (char *)(self + 1);
    self->group = pat__copy_and_advance(&text, group);
    self->name = pat__copy_and_advance(&text, name);
    pat__list *const lists[] = {&self->ready, &self->running, &self->finished, &self->reporting};
    for (size_t i = 0; i < PAT__COUNT(lists); i++)
        pat__list_init(lists[i]);
    pat__service_start(&self->service, client);
    pat__error_clear(err);
    return self;
}

void pat_consumer_stop(pat_consumer *consumer, void (*stopped)(void *arg), void *arg) {
    if (consumer)
        pat__service_stop(&consumer->service, stopped, arg);
}

static pat__service *start_service(pat_async *engine, const void *stream, const void *options,
                                   pat_error *err) {
    pat_consumer *const self = pat_consumer_start(engine, stream, options, err);
    return self ? &self->service : NULL;
}

pat_status pat_consumer_run(pat_client *client, const pat_stream *stream,
                            const pat_consumer_options *options, pat_error *err) {
    return pat__run_blocking(client, start_service, stream, options, err);
}
