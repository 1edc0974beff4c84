#include "rig.h"

#include "support/app_loop.h"

#include <pthread.h>

enum { MAX_WORDS = 8, EVENT_KINDS = PAT_EVENT_BREAKER_CLOSED + 1 };

TESTS_AT_ONCE(7)

deployment *servers;
server *primary;
proxy *wire;
pat_client *blocking_client;

static pat_ratelimit *limiter;

static pthread_mutex_t events_lock = PTHREAD_MUTEX_INITIALIZER;
static struct {
    int count;
    pat_event last;
} events[EVENT_KINDS];

static struct background_work {
    thread_group *thread;
    pat_op *ops;
    size_t count;
    pat_error *errs;
    _Atomic bool done;
} background;

void servers_start(const char *topology_name) {
    const bool proxied = strcmp(topology_name, "proxied") == 0;
    servers = deployment_start(proxied ? "single" : topology_name);
    primary = deployment_owner(servers, S(SUBJECT));
    if (proxied) {
        wire = proxy_start(primary);
        servers->options.url = proxy_url(wire);
    }
}

cluster servers_as_cluster(void) {
    return cluster_of(servers->servers, servers->server_count);
}

static bool is_cluster(void) {
    return servers->topology->owner != NULL;
}

server *replica_of_primary(void) {
    const cluster nodes = servers_as_cluster();
    return is_cluster() ? cluster_replica(&nodes, primary) : servers->servers[1];
}

void promote(const server *replica) {
    const cluster nodes = servers_as_cluster();
    if (is_cluster())
        cluster_fail_over(&nodes, primary);
    else
        sentinel_fail_over(servers->servers[2], replica);
}

void servers_do(const char *format, ...) {
    for (size_t i = 0; i < servers->server_count; i++) {
        const server *each = servers->servers[i];
        if (server_is_answering(each) && !each->sentinel) {
            WITH_ARGS(format, reply_discard(server_vcommand(each, format, args)));
        }
    }
}

static void client_close(void) {
    app_close();
    pat_client_free(blocking_client);
    pat_ratelimit_free(limiter);
    blocking_client = NULL;
    limiter = NULL;
}

void rig_teardown(void) {
    client_close();
    proxy_free(wire);
    deployment_free(servers);
    wire = NULL;
    servers = NULL;
}

static void on_event(const pat_event *event, void *arg) {
    (void)arg;
    pthread_mutex_lock(&events_lock);
    if ((int)event->kind < EVENT_KINDS) {
        pat_event *last = &events[event->kind].last;
        events[event->kind].count++;
        *last = *event;
        last->address = text("%s", event->address);
        last->detail = text("%s", event->detail);
    }
    pthread_mutex_unlock(&events_lock);
}

int event_count(pat_event_kind kind) {
    pthread_mutex_lock(&events_lock);
    const int count = events[kind].count;
    pthread_mutex_unlock(&events_lock);
    return count;
}

pat_event last_event(pat_event_kind kind) {
    EXPECT(event_count(kind) > 0);
    pthread_mutex_lock(&events_lock);
    const pat_event last = events[kind].last;
    pthread_mutex_unlock(&events_lock);
    return last;
}

void client_open(client_kind kind, pat_client_options options) {
    client_close();
    memset(events, 0, sizeof events);
    if (!options.url) {
        options.url = servers->options.url;
        options.tls_ca_file = servers->options.tls_ca_file;
    }
    options.timeout_ms = options.timeout_ms ? options.timeout_ms : PATIENCE_MS;
    options.on_event = on_event;
    if (kind == BLOCKING)
        blocking_client = MUST_MAKE(pat_client_new, &options);
    else
        app_open(options);
    const pat_ratelimit_options limit = {
        .name = "api", .limit = LIMIT, .window_ms = 3600 * SECOND_MS, .fail_open = true};
    limiter = MUST_MAKE(pat_ratelimit_new, &limit);
}

static void set_flag(const pat_error *outcome, void *flag) {
    (void)outcome;
    *(bool *)flag = true;
}

void client_run_all(pat_op *ops, size_t count, pat_error *errs) {
    bool done = false;
    if (blocking_client) {
        const pat_status overall = pat_run_all(blocking_client, ops, count, errs);
        (void)overall;
        return;
    }
    EXPECT(pat_start_all(app_client, ops, count, errs, set_flag, &done) != 0);
    APP_UNTIL(done);
}

pat_error client_run(pat_op op) {
    pat_error err;
    client_run_all(&op, 1, &err);
    return err;
}

static void run_in_background(size_t index, void *arg) {
    (void)index, (void)arg;
    client_run_all(background.ops, background.count, background.errs);
    background.done = true;
}

void client_begin(pat_op *ops, size_t count, pat_error *errs) {
    background = (struct background_work){.ops = ops, .count = count, .errs = errs};
    background.thread = threads_start(1, run_in_background, NULL);
    WAIT_UNTIL(background.done || client_stats().backlog > 0);
}

void client_join(void) {
    WAIT_UNTIL(background.done);
    threads_join(background.thread);
}

void client_idle(int64_t ms) {
    if (blocking_client)
        sleep_ms(ms);
    else
        app_run_for(ms);
}

pat_stats client_stats(void) {
    pat_stats stats;
    if (blocking_client)
        pat_client_stats(blocking_client, &stats);
    else
        pat_async_stats(app_client, &stats);
    return stats;
}

pat_op check_op(const char *subject, pat_verdict *out) {
    return ratelimit_check(limiter, pat_cstr(subject), 1, out);
}

pat_verdict check(const char *subject) {
    pat_verdict verdict;
    CLIENT_OK(check_op(subject, &verdict));
    EXPECT(verdict.allowed);
    return verdict;
}

pat_op raw(pat_effect effect, const char *line) {
    pat_str words[MAX_WORDS];
    size_t count = 0;
    for (size_t length; *line; line += length + (line[length] == ' ')) {
        EXPECT(count < MAX_WORDS);
        length = strcspn(line, " ");
        words[count++] = (pat_str){line, length};
    }
    return pat_command(effect, words, count, NULL);
}

pat_op tally_add(void) {
    return raw(PAT_WRITES, "INCR " TALLY_KEY);
}

pat_op tally_read(void) {
    return raw(PAT_READS, "GET " TALLY_KEY);
}

int64_t tally_of(const server *s) {
    return server_integer(s, "GET " TALLY_KEY);
}
