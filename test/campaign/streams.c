/* Consumers in processes that are killed and paused work through a stream that is being trimmed.
 * Every confirmed append is handled or dead, none is appended twice or after being called not
 * applied, and the trim takes nothing that is still needed. */
#include "process_pool.h"

#include <stdatomic.h>

enum { CONSUMERS = 2, NAMES = 6, MAX_EVENTS = 1 << 22, POISON_EVERY = 101, CLAIM_AFTER_MS = 300 };

#define GROUP "audit"
#define TRIM (-1)

typedef struct {
    _Atomic uint64_t place; /* Its entry id, packed; 0 until it is seen. */
    _Atomic unsigned char appended, done;
} event;

enum { UNSENT, CONFIRMED, IN_DOUBT };

static struct {
    _Atomic int64_t count, lost, twice;
    event events[MAX_EVENTS];
} * history;

static pat_stream *events, *dead;
static process_pool *consumers;

static int64_t number_of(const pat_stream_entry *entry) {
    return strtoll(entry->payload.ptr, NULL, 10) % MAX_EVENTS;
}

static void note_place(int64_t number, pat_stream_id id) {
    const uint64_t place = id.ms << 20 | id.seq;
    const uint64_t before = atomic_exchange(&history->events[number].place, place);
    history->twice += before != 0 && before != place;
}

static pat_entry_outcome on_entry(pat_consumer *consumer, const pat_stream_entry *entry,
                                  void *arg) {
    const int64_t number = number_of(entry);
    (void)consumer, (void)arg;
    note_place(number, entry->id);
    if (number % POISON_EVERY == 0)
        return PAT_ENTRY_FAILED;
    history->events[number].done = true;
    return PAT_ENTRY_DONE;
}

static void on_lost(pat_consumer *consumer, pat_stream_id id, void *arg) {
    (void)consumer, (void)id, (void)arg;
    history->lost++;
}

/* There are few names, so some consumers recover the pending entries of a killed one with the same
 * name. The other entries are claimed. */
static void consume(const campaign *c, rng *random) {
    pat_client *const client = pat_client_new(&c->options, NULL);
    const pat_consumer_options options = {.group = GROUP,
                                          .name = text("c%d", (int)rng_between(random, 1, NAMES)),
                                          .on_entry = on_entry,
                                          .on_lost = on_lost,
                                          .max_deliveries = 3,
                                          .claim_after_ms = CLAIM_AFTER_MS,
                                          .retry_ms = 10,
                                          .dead = dead};
    pat_error err;
    const pat_status status = pat_consumer_run(client, events, &options, &err);
    fatal("a consumer ended: %s (%s)", pat_status_name(status), err.message);
}

static void begin(const campaign *c) {
    events = MUST_MAKE(pat_stream_new, &(pat_stream_options){.name = "events"});
    dead = MUST_MAKE(pat_stream_new, &(pat_stream_options){.name = "events:dead"});
    history = shared_memory(sizeof *history);
    consumers = pool_start(c, CONSUMERS, consume);
}

static pat_op next(attempt *a, rng *random) {
    char number[24];
    a->subject = rng_chance(random, 2) ? TRIM : history->count++;
    if (a->subject == TRIM || a->subject >= MAX_EVENTS) {
        a->subject = TRIM;
        return stream_trim(events, 0, NULL);
    }
    (void)snprintf(number, sizeof number, "%d", (int)a->subject);
    return stream_append(events, pat_cstr(number), (void *)a->result);
}

static void settle(attempt *a, pat_status status) {
    if (a->subject == TRIM || status == PAT_EUNAVAILABLE)
        return;
    history->events[a->subject].appended = status == PAT_OK ? CONFIRMED : IN_DOUBT;
    if (status == PAT_OK)
        note_place(a->subject, *(const pat_stream_id *)(void *)a->result);
}

static void disrupt(rng *random) {
    pool_disrupt(consumers, random, 20);
}

static bool is_drained(pat_client *client) {
    pat_stream_info info;
    RUN_OK(client, stream_stats(events, &info));
    const bool drained =
        info.group_count == 1 && info.groups[0].lag == 0 && info.groups[0].pending == 0;
    pat_stream_info_clear(&info);
    return drained;
}

static void mark_dead_letters_done(pat_client *client) {
    pat_stream_id after = pat_stream_start();
    for (size_t count = 1; count > 0;) {
        pat_stream_entries page;
        RUN_OK(client, stream_range(dead, after, pat_stream_end(), 1000, &page));
        for (size_t i = 0; i < page.count; i++)
            history->events[number_of(&page.entries[i])].done = true;
        after = page.last;
        count = page.count;
        pat_stream_entries_clear(&page);
    }
}

static void audit(const campaign *c) {
    pat_client *const client = audit_client(c);
    WAIT_UNTIL(is_drained(client));
    pool_stop(consumers);
    mark_dead_letters_done(client);
    EXPECT(history->count > POISON_EVERY);
    EXPECT_INT(history->lost + history->twice, 0);
    for (int i = 0; i < history->count && i < MAX_EVENTS; i++) {
        const event *const one = &history->events[i];
        if (one->appended == CONFIRMED && !one->done && !c->data_lost)
            fatal("event %d was confirmed, and is neither handled nor dead", i);
        if (one->appended == UNSENT && one->place != 0)
            fatal("event %d was called not applied, and was delivered", i);
    }
    pat_client_free(client);
    pat_stream_free(dead);
    pat_stream_free(events);
}

INVARIANT(.name = "streams", .begin = begin, .next = next, .settle = settle, .disrupt = disrupt,
          .audit = audit)
