/* The drivers that work through hiredis alone, as a careful programmer would by hand. */
#include "round.h"

#include <inttypes.h>
#include <stdlib.h>

enum { MAX_WORDS = 32 };

void bench_append(redisContext *context, const pat_str *argv, size_t argc) {
    const char *words[MAX_WORDS];
    size_t lengths[MAX_WORDS];
    if (argc == 0 || argc > MAX_WORDS)
        fatal("a command has %zu words; it may have 1 to %d", argc, MAX_WORDS);
    for (size_t i = 0; i < argc; i++) {
        words[i] = argv[i].ptr;
        lengths[i] = argv[i].len;
    }
    if (redisAppendCommandArgv(context, (int)argc, words, lengths) != REDIS_OK)
        fatal("hiredis: %s", context->errstr);
}

typedef struct {
    const bench_side *side;
    bench_round *round;
    redisContext *context;
    size_t depth;
} pipeline;

/* A place in the pipeline for one operation at a time. */
typedef struct {
    bench_task task;
    size_t step;
    size_t replies_due;
} slot;

/* Queues the slot's next step. Returns false when the round is over. */
static bool append_step(const pipeline *self, slot *place) {
    const bench_commands *work = self->side->work;
    if (place->step == 0 && !bench_begin(self->round, &place->task))
        return false;
    place->replies_due =
        work->steps[place->step].append(self->side->arg, place->task.i, self->context);
    return true;
}

static void read_step(const pipeline *self, slot *place) {
    const bench_commands *work = self->side->work;
    for (size_t nth = 0; nth < place->replies_due; nth++) {
        void *received = NULL;
        if (redisGetReply(self->context, &received) != REDIS_OK)
            fatal("hiredis: %s", self->context->errstr);
        redisReply *reply = received;
        if (reply->type == REDIS_REPLY_ERROR)
            fatal("hiredis: %s", reply->str);
        if (!work->steps[place->step].check(reply, nth))
            fatal("hiredis: a wrong reply in operation %" PRIu64, place->task.i);
        freeReplyObject(reply);
    }
    place->replies_due = 0;
    if (++place->step == BENCH_MAX_STEPS || !work->steps[place->step].append) {
        place->step = 0;
        bench_end(self->round, &place->task);
    }
}

/* Refills each slot as soon as it is answered. hiredis writes only when it has no reply left to
 * hand over, so commands still leave in batches, and the server need not wait for a whole one. */
static void keep_full(void *arg) {
    const pipeline *self = arg;
    const size_t depth = self->depth;
    slot *slots = allocate(depth * sizeof *slots);
    for (bool outstanding = true; outstanding;) {
        outstanding = false;
        for (size_t i = 0; i < depth; i++) {
            if (slots[i].replies_due > 0)
                read_step(self, &slots[i]);
            if (append_step(self, &slots[i]))
                outstanding = true;
        }
    }
    free(slots);
}

static void drive_pipeline(const bench_side *side, bench_round *round) {
    pipeline self = {side, round, bench_connect(), side->width};
    bench_round_perform(round, keep_full, &self);
    redisFree(self.context);
}

bench_side bench_pipelined(size_t depth, const bench_commands *work, const void *arg) {
    return (bench_side){"hiredis", drive_pipeline, depth, work, arg, NULL};
}

static void call_in_turn(size_t nth, void *connections) {
    keep_full((pipeline *)connections + nth);
}

static void drive_connections(const bench_side *side, bench_round *round) {
    pipeline *connections = allocate(side->width * sizeof *connections);
    for (size_t i = 0; i < side->width; i++)
        connections[i] = (pipeline){side, round, bench_connect(), 1};
    bench_round_on_threads(round, side->width, call_in_turn, connections);
    for (size_t i = 0; i < side->width; i++)
        redisFree(connections[i].context);
    free(connections);
}

bench_side bench_connection_each(size_t threads, const bench_commands *work, const void *arg) {
    return (bench_side){"hiredis", drive_connections, threads, work, arg, NULL};
}
