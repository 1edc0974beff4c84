#include "run.h"

#include <inttypes.h>

static void as_reply(void *result, record *out) {
    redisReply *const it = *(redisReply **)result;
    if (!it)
        return;
    note(out, "%lld %s", it->integer, it->str ? it->str : "");
    freeReplyObject(it);
}

static pat_op draw_raw(const snapshot *data, bool damages, rng *random, call *self) {
    const redisReply *const name = data->keys[rng_next(random) % data->count].name;
    const pat_str key = {name->str, name->len};
    const pat_str del[] = {S("DEL"), key}, type[] = {S("TYPE"), key};
    const pat_str junk[] = {S("SET"), key, S("junk")};
    switch (rng_between(random, damages ? 0 : 4, 9)) {
    case 0:
        return CALL(self, redisReply *, as_reply, pat_command(PAT_WRITES, junk, 3, out));
    case 1:
    case 2:
    case 3:
        return CALL(self, redisReply *, as_reply, pat_command(PAT_WRITES, del, 2, out));
    default:
        return CALL(self, redisReply *, as_reply, pat_command(PAT_READS, type, 2, out));
    }
}

/* Half of the operations repeat a recent one, since equal ones are the likeliest to be merged. */
static void draw_all(const scenario *self, rng *random, pat_op *ops, call *calls, size_t count) {
    rng recent[3] = {{rng_next(random)}, {rng_next(random)}, {rng_next(random)}};
    for (size_t i = 0; i < count; i++) {
        rng *const seed = &PICK(random, recent);
        if (rng_chance(random, 50))
            seed->state = rng_next(random);
        rng own = *seed;
        if (self->data && self->data->count > 0 && rng_chance(random, 2))
            ops[i] = draw_raw(self->data, self->damages, random, &calls[i]);
        else
            ops[i] = self->families[rng_next(&own) % self->family_count]->draw(&own, &calls[i]);
    }
}

static observation *add(transcript *out, const char *what, pat_status status) {
    EXPECT(out->count < COUNT_OF(out->items));
    observation *const added = &out->items[out->count++];
    added->what = what;
    added->status = status;
    return added;
}

static void finish_call(call *self, record *seen) {
    self->describe(self->result, seen);
    free(self->result);
}

void run_some(const scenario *self, rng *random, size_t count) {
    for (size_t i = 0; i < count; i++) {
        pat_op op;
        call drawn;
        draw_all(self, random, &op, &drawn, 1);
        EXPECT(pat_run(db, op, NULL) != PAT_EPROTOCOL);
        finish_call(&drawn, &(record){0});
    }
}

static void run_operations(const scenario *self, bool pipelined, transcript *out) {
    pat_client_options options = db_options();
    options.username = self->user;
    options.password = "secret";
    pat_client *const client = MUST_MAKE(pat_client_new, &options);
    rng random = self->random;
    for (size_t round = 0; round < PIPELINES; round++) {
        pat_op ops[PIPELINE_LENGTH];
        call calls[PIPELINE_LENGTH];
        pat_error errs[PIPELINE_LENGTH];
        const size_t step = pipelined ? PIPELINE_LENGTH : 1;
        draw_all(self, &random, ops, calls, PIPELINE_LENGTH);
        for (size_t i = 0; i < PIPELINE_LENGTH; i += step)
            EXPECT(pat_run_all(client, ops + i, step, errs + i) != PAT_EUNAVAILABLE);
        for (size_t i = 0; i < PIPELINE_LENGTH; i++)
            finish_call(&calls[i], &add(out, calls[i].code, errs[i].status)->seen);
    }
    pat_stats stats;
    pat_client_stats(client, &stats);
    out->fused = stats.fused;
    pat_client_free(client);
}

/* DUMP would show the order of insertion, and a HyperLogLog's cached count. */
static const char read_key[] =
    "local key = KEYS[1]\n"
    "local kind, parts = redis.call('TYPE', key).ok, {}\n"
    "if key:sub(1, 5) == 'timed' then\n"
    "    return kind\n"
    "elseif kind == 'string' then\n"
    "    local value = redis.call('GET', key)\n"
    "    parts[1] = value:sub(1, 4) == 'HYLL' and redis.call('PFCOUNT', key) or value\n"
    "elseif kind == 'hash' then\n"
    "    for i, name in ipairs(redis.call('HKEYS', key)) do\n"
    "        parts[i] = name .. '=' .. redis.call('HGET', key, name)\n"
    "    end\n"
    "    table.sort(parts)\n"
    "elseif kind == 'set' then\n"
    "    parts = redis.call('SORT_RO', key, 'ALPHA')\n"
    "elseif kind == 'zset' then\n"
    "    parts = redis.call('ZRANGE', key, 0, -1, 'WITHSCORES')\n"
    "else\n"
    "    parts = redis.call('LRANGE', key, 0, -1)\n"
    "end\n"
    "return kind .. ' ' .. table.concat(parts, ' '):gsub('[^ -~]', function(byte)\n"
    "    return '\\\\' .. byte:byte()\n"
    "end)";

static void observe_keys(transcript *out) {
    snapshot data;
    snapshot_take(&data);
    for (const saved_key *key = data.keys; key < data.keys + data.count; key++) {
        record *const seen = &add(out, "a key", PAT_OK)->seen;
        const redisReply *const name = key->name;
        redisReply *const value =
            redisCommand(key->primary, "EVAL %s 1 %b", read_key, name->str, name->len);
        EXPECT(value->type == REDIS_REPLY_STRING);
        note(seen, "%s: %s", name->str, value->str);
        note_time(seen, key->expires_ms);
        freeReplyObject(value);
    }
    snapshot_free(&data);
}

static void run_probes(const family *pattern, transcript *out) {
    call drawn;
    pat_op op;
    for (size_t i = 0; pattern->probe && (op = pattern->probe(i, &drawn)).state; i++)
        finish_call(&drawn, &add(out, drawn.code, pat_run(db, op, NULL))->seen);
}

transcript *run_scenario(const scenario *self, bool pipelined) {
    transcript *const out = allocate(sizeof *out);
    snapshot_restore(self->data);
    if (self->server_full)
        db_set_full(true);
    run_operations(self, pipelined, out);
    if (self->server_full)
        db_set_full(false);
    observe_keys(out);
    for (size_t i = 0; i < self->family_count; i++)
        run_probes(self->families[i], out);
    return out;
}
