#include "watched.h"

pat_client *watched;

static struct {
    int count;
    pat_event last;
} seen[PAT_EVENT_CREDENTIALS_REFUSED + 1];

static void on_event(const pat_event *event, void *arg) {
    EXPECT(arg == seen);
    seen[event->kind].count++;
    seen[event->kind].last = (pat_event){.kind = event->kind,
                                         .address = text("%s", event->address),
                                         .detail = text("%s", event->detail),
                                         .writes_only = event->writes_only};
}

void watched_open(pat_client_options options) {
    watched_close();
    memset(seen, 0, sizeof seen);
    options.timeout_ms = options.timeout_ms ? options.timeout_ms : PATIENCE_MS;
    options.on_event = on_event;
    options.event_arg = seen;
    watched = MUST_MAKE(pat_client_new, &options);
}

void watched_close(void) {
    pat_client_free(watched);
    watched = NULL;
}

int watched_count(pat_event_kind kind) {
    return seen[kind].count;
}

pat_event watched_last(pat_event_kind kind) {
    EXPECT(seen[kind].count > 0);
    return seen[kind].last;
}

pat_stats watched_stats(void) {
    pat_stats stats;
    pat_client_stats(watched, &stats);
    return stats;
}

pat_op tally(void) {
    const pat_str argv[] = {S("INCR"), S("tally")};
    return pat_command(PAT_WRITES, argv, COUNT_OF(argv), NULL);
}

int64_t tally_on(const server *s) {
    return server_integer(s, "GET tally");
}

pat_error watched_refusal(source_place at, pat_status status) {
    const int64_t began_ms = now_ms();
    const pat_error err = expect_run(at, watched, tally(), status);
    expect_between(at, now_ms() - began_ms, 0, PATIENCE_MS / 2);
    return err;
}
