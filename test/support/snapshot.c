#include "snapshot.h"

#include <stdlib.h>
#include <string.h>

static redisContext *primaries[MAX_SERVERS];
static size_t primary_count;

void snapshot_connect(const deployment *servers) {
    server *found[MAX_SERVERS];
    primary_count = deployment_primaries(servers, found);
    for (size_t i = 0; i < primary_count; i++)
        primaries[i] = server_connect(found[i]);
}

void snapshot_disconnect(void) {
    while (primary_count > 0)
        redisFree(primaries[--primary_count]);
}

redisContext *snapshot_primary(size_t index) {
    return index < primary_count ? primaries[index] : NULL;
}

static bool same_bytes(const redisReply *a, const redisReply *b) {
    return a->len == b->len && memcmp(a->str, b->str, a->len) == 0;
}

static redisReply *next_reply(redisContext *primary) {
    void *reply;
    if (redisGetReply(primary, &reply) != REDIS_OK)
        fatal("snapshot: %s", primary->errstr);
    return reply;
}

static void add_keys_of(snapshot *self, redisContext *primary) {
    redisReply *const names = redisCommand(primary, "KEYS *");
    if (self->count + names->elements > MAX_SNAPSHOT_KEYS)
        fatal("snapshot: more than %d keys", MAX_SNAPSHOT_KEYS);
    for (size_t i = 0; i < names->elements; i++) {
        const redisReply *const name = names->element[i];
        redisAppendCommand(primary, "DUMP %b", name->str, name->len);
        redisAppendCommand(primary, "PEXPIRETIME %b", name->str, name->len);
    }
    for (size_t i = 0; i < names->elements; i++) {
        saved_key *const key = &self->keys[self->count++];
        *key = (saved_key){.primary = primary, .name = names->element[i]};
        names->element[i] = NULL;
        key->dump = next_reply(primary);
        key->expires_ms = reply_to_integer(next_reply(primary));
    }
    freeReplyObject(names);
}

static int by_name(const void *a, const void *b) {
    return strcmp(((const saved_key *)a)->name->str, ((const saved_key *)b)->name->str);
}

void snapshot_take(snapshot *out) {
    out->count = 0;
    for (size_t i = 0; i < primary_count; i++)
        add_keys_of(out, primaries[i]);
    qsort(out->keys, out->count, sizeof out->keys[0], by_name);
}

void snapshot_free(snapshot *self) {
    for (; self->count > 0; self->count--) {
        freeReplyObject(self->keys[self->count - 1].name);
        freeReplyObject(self->keys[self->count - 1].dump);
    }
}

void snapshot_restore(const snapshot *self) {
    for (size_t i = 0; i < primary_count; i++)
        reply_discard(redisCommand(primaries[i], "FLUSHDB"));
    for (const saved_key *key = self->keys; key < self->keys + self->count; key++)
        redisAppendCommand(key->primary, "RESTORE %b %lld %b ABSTTL", key->name->str,
                           key->name->len, (long long)(key->expires_ms < 0 ? 0 : key->expires_ms),
                           key->dump->str, key->dump->len);
    for (size_t i = 0; i < self->count; i++)
        reply_discard(next_reply(self->keys[i].primary));
}

const saved_key *snapshot_find(const snapshot *self, const saved_key *key) {
    for (size_t i = 0; i < self->count; i++)
        if (same_bytes(self->keys[i].name, key->name))
            return &self->keys[i];
    return NULL;
}

const saved_key *snapshot_difference(const snapshot *before, const snapshot *after,
                                     bool ignore_drafts) {
    for (const saved_key *key = before->keys; key < before->keys + before->count; key++) {
        const saved_key *const now = snapshot_find(after, key);
        if (!now || now->expires_ms != key->expires_ms || !same_bytes(now->dump, key->dump))
            return key;
    }
    for (const saved_key *key = after->keys; key < after->keys + after->count; key++)
        if (!snapshot_find(before, key) && !(ignore_drafts && key->expires_ms > 0))
            return key;
    return NULL;
}
