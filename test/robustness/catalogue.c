#include "catalogue.h"

#include "patterns/queue/ticks.h"

#include <stdio.h>
#include <stdlib.h>

stage *stages[STAGE_COUNT];
size_t stage_count;

static struct {
    void *handle;
    void (*release)(void *handle);
} kept[16];
static size_t kept_count;

static pat_client *filler;
static redisContext *primaries[MAX_SERVERS];
static size_t primary_count;
static char attempt[512];

void stage_register(stage *added) {
    DEMAND(stage_count < STAGE_COUNT);
    stages[stage_count++] = added;
}

void stage_keep(void *handle, const pat_error *err, void (*release)(void *handle)) {
    DEMAND_OF(err, err->status == (handle ? PAT_OK : PAT_ENOMEM));
    demand_well_formed(err);
    DEMAND(kept_count < COUNT_OF(kept));
    kept[kept_count].handle = handle;
    kept[kept_count++].release = release;
}

size_t stage_close(void) {
    size_t missing = 0;
    for (size_t i = 0; i < kept_count; i++) {
        missing += !kept[i].handle;
        kept[i].release(kept[i].handle);
    }
    kept_count = 0;
    return missing;
}

void stage_connect(const deployment *servers) {
    server *found[MAX_SERVERS];
    pat_client_options options = servers->options;
    options.timeout_ms = PATIENCE_MS;
    filler = pat_client_new(&options, NULL);
    primary_count = deployment_primaries(servers, found);
    for (size_t i = 0; i < primary_count; i++)
        primaries[i] = server_connect(found[i]);
}

void stage_disconnect(void) {
    stage_close();
    pat_client_free(filler);
    filler = NULL;
    while (primary_count > 0)
        redisFree(primaries[--primary_count]);
}

void stage_refill(const stage *scene, size_t variant) {
    for (size_t i = 0; i < primary_count; i++)
        reply_discard(redisCommand(primaries[i], "FLUSHDB"));
    stage_close();
    scene->open(variant);
    scene->fill();
}

void stage_configure(const char *parameter, const char *value) {
    reply_discard(redisCommand(primaries[0], "CONFIG SET %s %s", parameter, value));
}

int64_t stage_writes(void) {
    static const char field[] = "rdb_changes_since_last_save:";
    int64_t writes = 0;
    for (size_t i = 0; i < primary_count; i++) {
        redisReply *const info = redisCommand(primaries[i], "INFO persistence");
        const char *const line = strstr(info->str, field);
        DEMAND(line);
        writes += strtoll(line + strlen(field), NULL, 10);
        freeReplyObject(info);
    }
    return writes;
}

void store(pat_op op) {
    pat_error err;
    DEMAND_OF(&err, pat_run(filler, op, &err) == PAT_OK);
}

void store_all(pat_op *ops, size_t count) {
    pat_error errs[16];
    DEMAND(count <= COUNT_OF(errs));
    const pat_status status = pat_run_all(filler, ops, count, errs);
    for (size_t i = 0; i < count; i++)
        DEMAND_OF(&errs[i], errs[i].status == PAT_OK);
    DEMAND(status == PAT_OK);
}

void backdate(const char *key, pat_str member) {
    const pat_str zadd[] = {S("ZADD"), pat_cstr(key), S("XX"), S("1"), member};
    store(pat_command(PAT_WRITES, zadd, COUNT_OF(zadd), NULL));
}

pat_op backdate_schedule(const char *queue, const char *schedule) {
    const pat__schedule_header old = {.since_ms = 1, .cron = "@yearly"};
    char key[128], field[64], header[PAT__MAX_HEADER_SIZE];
    (void)snprintf(key, sizeof key, "%s:queue{%s}:control", queue, queue);
    (void)snprintf(field, sizeof field, "s:%s", schedule);
    const pat_str hset[] = {S("HSET"), pat_cstr(key), pat_cstr(field),
                            pat__write_schedule_header(header, &old)};
    return pat_command(PAT_WRITES, hset, COUNT_OF(hset), NULL);
}

pat_str member_at(size_t index) {
    static char members[MANY][8];
    if (!members[index][0])
        (void)snprintf(members[index], sizeof members[index], "m%u", (unsigned)index % MANY);
    return pat_cstr(members[index]);
}

void trying(const char *format, ...) {
    WITH_ARGS(format, (void)vsnprintf(attempt, sizeof attempt, format, args));
}

void demand_failed(source_place at, const char *detail) {
    fatal("%s: %s:%d: %s is false. %.252s", attempt, at.file, at.line, at.code, detail);
}

void demand_well_formed(const pat_error *err) {
    DEMAND(err->status <= PAT_EPROTOCOL && memchr(err->message, '\0', sizeof err->message));
    DEMAND_OF(err, (err->status == PAT_OK) == (err->message[0] == '\0'));
    for (const char *c = err->message; *c; c++)
        DEMAND((unsigned char)*c >= ' ' && *c != '\x7f');
}
