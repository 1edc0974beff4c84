#include "run.h"

#include <inttypes.h>
#include <patterns/hiredis.h>

enum { SHORT_PIPELINE = 60, LONG_PIPELINE = 150, CLOCK_STEP_MS = 5 * MINUTE_MS };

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

static pat_op draw_one(const scenario *self, rng random, call *out) {
    return self->families[rng_next(&random) % self->family_count]->draw(&random, out);
}

/* Equal calls are the likeliest to be merged, so half of them repeat a recent one. The clock
 * sometimes moves between two calls. */
static void draw_pipeline(const scenario *self, rng *random, pat_op *ops, call *calls,
                          size_t count) {
    static const size_t burst_lengths[] = {1, 1, 2, 3, 5, 8, 20, 20, 40, LONG_PIPELINE};
    rng recent[3] = {{rng_next(random)}, {rng_next(random)}, {rng_next(random)}};
    for (size_t i = 0; i < count;) {
        rng *const seed = &PICK(random, recent);
        if (rng_chance(random, 50))
            seed->state = rng_next(random);
        if (rng_chance(random, 3))
            shared_time.now_ms += rng_between(random, 1, CLOCK_STEP_MS);
        if (self->data.count > 0 && rng_chance(random, 2)) {
            ops[i] = draw_raw(&self->data, self->damages, random, &calls[i]);
            i++;
        }
        for (size_t n = self->bursts ? PICK(random, burst_lengths) : 1; n > 0 && i < count; n--) {
            ops[i] = draw_one(self, *seed, &calls[i]);
            i++;
        }
    }
}

static observation *add(transcript *out, const char *what) {
    EXPECT(out->count < COUNT_OF(out->items));
    observation *const added = &out->items[out->count++];
    added->what = what;
    return added;
}

static void finish_call(call *self, record *seen) {
    self->describe(self->result, seen);
    free(self->result);
}

static void add_call(transcript *out, call *finished, const pat_error *outcome) {
    observation *const added = add(out, finished->code);
    EXPECT(outcome->status != PAT_EUNAVAILABLE && outcome->status != PAT_EPROTOCOL);
    added->outcome = *outcome;
    finish_call(finished, &added->seen);
}

/* Gives one key junk or the wrong type. */
static void spoil_a_key(rng *random) {
    snapshot data;
    snapshot_take(&data);
    const uint64_t choice = rng_next(random);
    const char *const write = rng_chance(random, 50) ? "SET" : "RPUSH";
    if (data.count > 0) {
        const saved_key *const key = &data.keys[choice % data.count];
        const redisReply *const name = key->name;
        reply_discard(redisCommand(key->primary, "DEL %b", name->str, name->len));
        reply_discard(redisCommand(key->primary, "%s %b junk", write, name->str, name->len));
    }
    snapshot_free(&data);
}

void prepare_scenario(scenario *self, rng *random) {
    db_do("FLUSHDB");
    shared_time.now_ms = NEW_YEAR_MS + 10 * MINUTE_MS;
    for (size_t i = 0; i < self->family_count; i++)
        if (self->families[i]->fill)
            self->families[i]->fill();
    for (size_t n = (size_t)rng_between(random, 0, 20) * self->family_count; n > 0; n--) {
        call drawn;
        const pat_op op = draw_one(self, (rng){rng_next(random)}, &drawn);
        EXPECT(pat_run(db, op, NULL) != PAT_EPROTOCOL);
        finish_call(&drawn, &(record){0});
    }
    for (int64_t spoiled = rng_between(random, 0, 3); self->damages && spoiled > 0; spoiled--)
        spoil_a_key(random);
    snapshot_take(&self->data);
    self->clock_ms = shared_time.now_ms;
    self->random = (rng){rng_next(random)};
}

static void run_on_context(pat_op *ops, size_t count, pat_error *errs) {
    redisContext *const context = server_connect(db_owner(S("")));
    reply_discard(redisCommand(context, "AUTH " MERGING_USER " " MERGING_PASSWORD));
    for (size_t i = 0; i < count; i++)
        EXPECT(pat_context_run(context, ops[i], &errs[i]) == errs[i].status);
    redisFree(context);
}

/* A client finds a cluster when it connects, and a proxy that wants one slot at its first call that
 * could be fused. Until then, an operation on keys of several slots may need a second step. */
static void learn_topology(pat_client *client) {
    pat_presence *const rooms =
        MUST_MAKE(pat_presence_new, &(pat_presence_options){.name = "none"});
    const pat_status status =
        pat_run(client, pat_presence_is_online(rooms, S(""), S(""), NULL), NULL);
    EXPECT(status == PAT_OK || status == PAT_EAUTH);
    pat_presence_free(rooms);
}

static void run_pipeline(pat_client *client, run_mode mode, pat_op *ops, size_t count,
                         pat_error *errs) {
    if (mode == ON_A_CONTEXT)
        run_on_context(ops, count, errs);
    else if (mode == PIPELINED)
        EXPECT(pat_run_all(client, ops, count, errs) != PAT_EUNAVAILABLE);
    else
        for (size_t i = 0; i < count; i++)
            EXPECT(pat_run(client, ops[i], &errs[i]) == errs[i].status);
}

transcript *run_operations(const scenario *self, run_mode mode) {
    const size_t length = self->bursts ? LONG_PIPELINE : SHORT_PIPELINE;
    transcript *const out = allocate(sizeof *out);
    pat_client_options options = db_options();
    options.username = MERGING_USER;
    options.password = MERGING_PASSWORD;
    pat_client *const client = MUST_MAKE(pat_client_new, &options);
    rng random = self->random;
    snapshot_restore(&self->data);
    shared_time.now_ms = self->clock_ms;
    learn_topology(client);
    if (self->server_full)
        db_set_full(true);
    while (out->count < OPERATIONS) {
        pat_op ops[LONG_PIPELINE];
        call calls[LONG_PIPELINE];
        pat_error errs[LONG_PIPELINE];
        draw_pipeline(self, &random, ops, calls, length);
        run_pipeline(client, mode, ops, length, errs);
        for (size_t i = 0; i < length; i++)
            add_call(out, &calls[i], &errs[i]);
    }
    if (self->server_full)
        db_set_full(false);
    pat_stats stats;
    pat_client_stats(client, &stats);
    out->fused = stats.fused;
    pat_client_free(client);
    return out;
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
        record *const seen = &add(out, "a key")->seen;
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
    pat_error err;
    for (size_t i = 0; pattern->probe && (op = pattern->probe(i, &drawn)).state; i++) {
        EXPECT(pat_run(db, op, &err) == err.status);
        add_call(out, &drawn, &err);
    }
}

transcript *run_scenario(const scenario *self, run_mode mode) {
    transcript *const out = run_operations(self, mode);
    observe_keys(out);
    for (size_t i = 0; i < self->family_count; i++)
        run_probes(self->families[i], out);
    return out;
}
