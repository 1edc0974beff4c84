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
} pipeline;

/* A place in the pipeline for one operation at a time. */
typedef struct {
    bench_task task;
    size_t step;
    size_t replies_due;
} slot;

/* Queues the slot's next step. Returns false when the round is over. */
static bool append_step(const pipeline *line, slot *place) {
    const bench_commands *work = line->side->work;
    if (place->step == 0 && !bench_begin(line->round, &place->task))
        return false;
    place->replies_due =
        work->steps[place->step].append(line->side->arg, place->task.i, line->context);
    return true;
}

static void read_step(const pipeline *line, slot *place) {
    const bench_commands *work = line->side->work;
    for (size_t nth = 0; nth < place->replies_due; nth++) {
        void *received = NULL;
        if (redisGetReply(line->context, &received) != REDIS_OK)
            fatal("hiredis: %s", line->context->errstr);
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
        bench_end(line->round, &place->task);
    }
}

/* Refills each slot as soon as it is answered. hiredis writes only when it has no reply left to
 * hand over, so commands still leave in batches, and the server need not wait for a whole one. */
static void keep_full(const pipeline *line, size_t depth) {
    slot *slots = allocate(depth * sizeof *slots);
    for (bool outstanding = true; outstanding;) {
        outstanding = false;
        for (size_t i = 0; i < depth; i++) {
            if (slots[i].replies_due > 0)
                read_step(line, &slots[i]);
            if (append_step(line, &slots[i]))
                outstanding = true;
        }
    }
    free(slots);
}

static void drive_pipeline(const bench_side *side, bench_round *round) {
    const pipeline line = {side, round, bench_connect()};
    bench_round_start(round);
    keep_full(&line, side->width);
    bench_round_stop(round);
    redisFree(line.context);
}

bench_side bench_pipelined(size_t depth, const bench_commands *work, const void *arg) {
    return (bench_side){"hiredis", drive_pipeline, depth, work, arg, NULL};
}

static void call_in_turn(size_t nth, void *lines) {
    keep_full((const pipeline *)lines + nth, 1);
}

static void drive_connections(const bench_side *side, bench_round *round) {
    pipeline *lines = allocate(side->width * sizeof *lines);
    for (size_t i = 0; i < side->width; i++)
        lines[i] = (pipeline){side, round, bench_connect()};
    bench_round_on_threads(round, side->width, call_in_turn, lines);
    for (size_t i = 0; i < side->width; i++)
        redisFree(lines[i].context);
    free(lines);
}

bench_side bench_connection_each(size_t threads, const bench_commands *work, const void *arg) {
    return (bench_side){"hiredis", drive_connections, threads, work, arg, NULL};
}
