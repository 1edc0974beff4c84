#include "fixture.h"

#include "expect.h"

#include <stdlib.h>

pat_client *db;

static deployment *shared;
static const char *chosen_topology;

/* The memory behind the result of one call of db_keys(). */
typedef struct listing {
    struct listing *next;
    redisReply *replies[MAX_SERVERS];
    pat_str *keys;
} listing;

static listing *listings;

const char *fixture_topology(void) {
    const char *name = getenv("TOPOLOGY");
    return name && *name ? name : "single";
}

void fixture_choose(const char *topology_name) {
    chosen_topology = topology_name;
}

const deployment *db_deployment(void) {
    return shared;
}

bool db_is_managed(void) {
    return shared->proxy_pid != 0;
}

bool db_tags_end_at_last_brace(void) {
    return strcmp(fixture_topology(), "managed_last_brace") == 0;
}

pat_client *db_client_with(const char *rules) {
    db_do(text("ACL SETUSER limited reset on >secret ~* +@all %s", rules), NULL);
    pat_client_options options = db_options();
    options.username = "limited";
    options.password = "secret";
    return MUST_MAKE(pat_client_new, &options);
}

void fixture_start(void) {
    if (!shared)
        shared = deployment_start(chosen_topology ? chosen_topology : fixture_topology());
}

void fixture_stop(void) {
    deployment_free(shared);
    shared = NULL;
}

void fixture_setup(void) {
    db_set_full(false);
    db_do("FLUSHALL");
    db_do("SCRIPT FLUSH");
    db_do("CONFIG RESETSTAT");

    pat_error err;
    pat_client_options options = db_options();
    db = pat_client_new(&options, &err);
    if (!db)
        fatal("no client for %s: %s", options.url, err.message);
}

void fixture_teardown(void) {
    pat_client_free(db);
    db = NULL;
    while (listings) {
        listing *done = listings;
        listings = done->next;
        for (size_t i = 0; i < MAX_SERVERS; i++)
            freeReplyObject(done->replies[i]);
        free(done->keys);
        free(done);
    }
}

pat_client_options db_options(void) {
    pat_client_options options = shared->options;
    options.timeout_ms = PATIENCE_MS;
    return options;
}

server *db_owner(pat_str key) {
    return deployment_owner(shared, key);
}

void db_do(const char *format, ...) {
    server *primaries[MAX_SERVERS];
    for (size_t i = deployment_primaries(shared, primaries); i-- > 0;) {
        WITH_ARGS(format, reply_discard(server_vcommand(primaries[i], format, args)));
    }
}

int64_t db_calls(const char *command) {
    server *primaries[MAX_SERVERS];
    int64_t calls = 0;
    for (size_t i = deployment_primaries(shared, primaries); i-- > 0;)
        calls += server_calls(primaries[i], command);
    return calls;
}

void db_set_full(bool full) {
    server *primaries[MAX_SERVERS];
    for (size_t i = deployment_primaries(shared, primaries); i-- > 0;)
        server_set_full(primaries[i], full);
}

static int compare_keys(const void *left, const void *right) {
    const pat_str *a = left, *b = right;
    int order = memcmp(a->ptr, b->ptr, a->len < b->len ? a->len : b->len);
    return order ? order : (a->len > b->len) - (a->len < b->len);
}

key_list db_keys(const char *prefix) {
    listing *list = allocate(sizeof *list);
    list->next = listings;
    listings = list;

    server *primaries[MAX_SERVERS];
    size_t primary_count = deployment_primaries(shared, primaries);
    size_t total = 0;
    for (size_t i = 0; i < primary_count; i++) {
        list->replies[i] = server_command(primaries[i], "KEYS *");
        total += list->replies[i]->elements;
    }

    /* Filtered here, so that a prefix may hold the characters that a pattern gives meaning to. */
    list->keys = allocate(total * sizeof *list->keys);
    size_t count = 0;
    for (size_t i = 0; i < primary_count; i++) {
        for (size_t k = 0; k < list->replies[i]->elements; k++) {
            const redisReply *key = list->replies[i]->element[k];
            if (strncmp(key->str, prefix, strlen(prefix)) == 0)
                list->keys[count++] = (pat_str){key->str, key->len};
        }
    }
    qsort(list->keys, count, sizeof *list->keys, compare_keys);
    return (key_list){list->keys, count};
}

pat_str db_only_key(const char *prefix) {
    key_list found = db_keys(prefix);
    if (found.count != 1)
        fatal("expected one key that starts with \"%s\", found %zu", prefix, found.count);
    return found.keys[0];
}

int64_t db_ttl_ms(pat_str key) {
    return server_integer(db_owner(key), "PTTL %b", key.ptr, key.len);
}
