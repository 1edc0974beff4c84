/* Runs operations on the application's own hiredis context, a round at a time. */
#include "patterns/hiredis.h"

#include "core/clock.h"
#include "core/number.h"
#include "core/run.h"
#include "engine/pipeline/call.h"
#include "engine/pipeline/delivery.h"

#include <sds.h>
#include <signal.h>
#include <stdlib.h>
#include <time.h>

enum { POLL_MS = 50 };

typedef struct {
    redisContext *context;
    pat__op **ops; /* NULL where one has completed. */
    size_t count, running;
    pat_error *errs;
    pat__status_summary summary;
    pat__buffer call;
} context_run;

static void record(context_run *run, size_t index, pat_status status) {
    pat__summary_add(&run->summary, index, status);
    run->ops[index] = NULL;
    run->running--;
}

static bool is_unanswered(const pat__command *command) {
    return !command->reply && command->op->status == PAT_OK;
}

/* A malformed reply fails the command that it answered. The others are treated as after any lost
 * connection. */
static void fail_for_context(const context_run *run, pat__command *command, bool garbled) {
    const redisContext *const context = run->context;
    command->in_doubt =
        command->delivery.state == PAT__SENT && pat__changes_data(command->effect) && !garbled;
    pat__op_fail(command->op, garbled ? PAT_EPROTOCOL : PAT_EUNAVAILABLE,
                 "the context has failed: %s", context->errstr);
}

static void send_command(context_run *run, pat__command *command) {
    if (!is_unanswered(command))
        return;
    pat__server_call call = pat__call_plan(&command, 1, NULL);
    run->call.len = 0;
    if (run->context->err)
        fail_for_context(run, command, false);
    /* After NOSCRIPT, EVAL both runs the script and loads it. */
    else if (pat__call_write(&call, &command, NULL, command->delivery.script_misses > 0,
                             &run->call) &&
             redisAppendFormattedCommand(run->context, run->call.data, run->call.len) == REDIS_OK)
        command->delivery.state = PAT__SENT;
    else
        pat__op_out_of_memory(command->op);
}

static void receive_reply(context_run *run, pat__command *command) {
    void *reply = NULL;
    if (command->delivery.state != PAT__SENT)
        return;
    if (run->context->err)
        fail_for_context(run, command, false);
    else if (redisGetReply(run->context, &reply) != REDIS_OK || !reply)
        fail_for_context(run, command, run->context->err == REDIS_ERR_PROTOCOL);
    else /* If the server lacks the script, the next round sends it again. */
        pat__call_answer_alone(command, reply);
    command->delivery.state = PAT__BUILT;
}

static void each_command(context_run *run, void (*visit)(context_run *, pat__command *)) {
    for (size_t i = 0; i < run->count; i++)
        for (size_t j = 0; run->ops[i] && j < run->ops[i]->command_count; j++)
            visit(run, &run->ops[i]->commands[j]);
}

static bool awaits_reply(const pat__op *op) {
    for (size_t i = 0; i < op->command_count; i++)
        if (is_unanswered(&op->commands[i]))
            return true;
    return false;
}

/* Steps each operation that can, and returns how long all that remain may sleep. */
static int64_t advance(context_run *run) {
    int64_t pause_ms = POLL_MS;
    for (size_t i = 0; i < run->count; i++) {
        pat__op *const op = run->ops[i];
        if (!op)
            continue;
        if (!awaits_reply(op))
            pat__op_advance(op);
        if (op->status == PAT_OK && (op->command_count > 0 || op->pause_ms > 0)) {
            pause_ms = pat__min(pause_ms, op->pause_ms);
            continue;
        }
        record(run, i, pat__op_finish(op, run->errs ? &run->errs[i] : NULL));
        pat__op_free(op);
    }
    return run->running > 0 ? pause_ms : 0;
}

static void perform(context_run *run, pat_op *ops) {
    const int64_t now = pat__monotonic_ms();
    for (size_t i = 0; i < run->count; i++) {
        pat_error refusal;
        pat__op *const op = run->ops[i] = pat__op_take(&ops[i], &refusal);
        if (!op) {
            record(run, i, pat__fail_all(NULL, 1, run->errs ? &run->errs[i] : NULL, &refusal));
            continue;
        }
        op->started_ms = now;
        if (op->timeout_ms != 0 || op->durability.wait_ms != 0)
            pat__op_fail(op, PAT_EINVAL,
                         "pat_with_timeout() and pat_durable() need a pat_client or a pat_async");
    }
    while (run->running > 0) {
        each_command(run, send_command);
        each_command(run, receive_reply);
        const int64_t pause_ms = advance(run);
        if (pause_ms > 0)
            nanosleep(&(struct timespec){.tv_nsec = (long)pause_ms * 1000000}, NULL);
    }
}

/* hiredis raises SIGPIPE when the peer has gone. It is masked meanwhile, and ours is swallowed. */
static void perform_without_sigpipe(context_run *run, pat_op *ops) {
    sigset_t sigpipe, mask, pending;
    sigemptyset(&sigpipe);
    sigaddset(&sigpipe, SIGPIPE);
    pthread_sigmask(SIG_BLOCK, &sigpipe, &mask);
    const bool was_pending =
        sigismember(&mask, SIGPIPE) && sigpending(&pending) == 0 && sigismember(&pending, SIGPIPE);
    perform(run, ops);
    if (run->context->err && !was_pending)
        sigtimedwait(&sigpipe, NULL, &(struct timespec){0});
    pthread_sigmask(SIG_SETMASK, &mask, NULL);
}

static bool check_call(const redisContext *context, const pat_op *ops, pat_error *err) {
    if (!context || !ops)
        return pat__error(err, PAT_EINVAL, "%s is NULL", context ? "ops" : "context");
    if (context->err)
        return pat__error(err, PAT_EUNAVAILABLE, "the context has failed (%s); reconnect it",
                          context->errstr);
    if (!(context->flags & REDIS_BLOCK))
        return pat__error(err, PAT_EINVAL,
                          "the context does not block; use pat_async on an event loop");
    return (sdslen(context->obuf) == 0 && context->reader->pos == context->reader->len) ||
           pat__error(err, PAT_EINVAL,
                      "the context has commands outstanding; read their replies first");
}

pat_status pat_context_run_all(redisContext *context, pat_op *ops, size_t count, pat_error *errs) {
    pat_error refusal;
    if (count == 0)
        return PAT_OK;
    context_run run = {.context = context, .count = count, .running = count, .errs = errs};
    if (!check_call(context, ops, &refusal))
        return pat__fail_all(ops, count, errs, &refusal);
    run.ops = calloc(count, sizeof(pat__op *));
    if (!run.ops) {
        pat__out_of_memory(&refusal);
        return pat__fail_all(ops, count, errs, &refusal);
    }
    perform_without_sigpipe(&run, ops);
    pat__buffer_free(&run.call);
    free(run.ops);
    return pat__summary_status(&run.summary);
}

pat_status pat_context_run(redisContext *context, pat_op op, pat_error *err) {
    return pat_context_run_all(context, &op, 1, err);
}
