#include "rig.h"

cluster nodes;
pat_client *client;

static bool owned;
static pat_ratelimit *limiter;
static sighting sightings[PAT_EVENT_CREDENTIALS_REFUSED + 1];

static void note_event(const pat_event *event, void *arg) {
    (void)arg;
    sighting *kind = &sightings[event->kind];
    *kind = (sighting){kind->count + 1, text("%s", event->address), text("%s", event->detail)};
}

sighting seen(pat_event_kind kind) {
    return sightings[kind];
}

void use_options(pat_client_options options) {
    pat_client_free(client);
    memset(sightings, 0, sizeof sightings);
    options.url = options.url ? options.url : nodes.nodes[0]->url;
    options.timeout_ms = options.timeout_ms ? options.timeout_ms : PATIENCE_MS;
    options.on_event = note_event;
    client = MUST_MAKE(pat_client_new, &options);
}

static void set_up(cluster c) {
    const pat_ratelimit_options endless = {.name = "app:spend",
                                           .algorithm = PAT_FIXED_WINDOW,
                                           .limit = INT32_MAX,
                                           .window_ms = PAT_MAX_DURATION_MS};
    nodes = c;
    limiter = MUST_MAKE(pat_ratelimit_new, &endless);
    use_options((pat_client_options){0});
}

void borrow_cluster(void) {
    set_up(cluster_of(db_deployment()->servers, db_deployment()->server_count));
}

void own_cluster(const server_options *options) {
    owned = true;
    set_up(cluster_start(CLUSTER_NODES, options));
}

void rig_teardown(void) {
    pat_client_free(client);
    client = NULL;
    pat_ratelimit_free(limiter);
    limiter = NULL;
    if (owned)
        cluster_free(&nodes);
    owned = false;
}

pat_stats client_stats(void) {
    pat_stats stats;
    pat_client_stats(client, &stats);
    return stats;
}

pat_op spend(const char *subject) {
    return ratelimit_check(limiter, pat_cstr(subject), 1, NULL);
}

int slot_of(const char *subject) {
    return cluster_slot(&nodes, pat_cstr(text("{:%s}", subject)));
}

pat_str key_on(const server *node, const char *subject) {
    redisReply *keys = server_command(node, "KEYS %s", text("*{:%s}", subject));
    const char *key = keys->elements > 0 ? text("%s", keys->element[0]->str) : "";
    reply_discard(keys);
    return pat_cstr(key);
}

int64_t spent(const char *subject) {
    const server *owner = cluster_owner(&nodes, slot_of(subject));
    const pat_str key = key_on(owner, subject);
    return key.len > 0 ? server_integer(owner, "GET %s", key.ptr) : 0;
}

const char *subject_on(const server *primary) {
    static int serial;
    for (;;) {
        const char *subject = text("user%d", serial++);
        if (cluster_owner(&nodes, slot_of(subject)) == primary)
            return subject;
    }
}

int64_t refusals(const server *node, const char *code) {
    const char *label = text("errorstat_%s:count=", code);
    const char *at = strstr(server_text(node, "INFO errorstats"), label);
    return at ? strtoll(at + strlen(label), NULL, 10) : 0;
}
