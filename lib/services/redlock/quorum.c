#include "services/redlock/quorum.h"

#include "engine/runners/client.h"
#include "engine/runners/engine.h"
#include "engine/runners/loop.h"

#include <stdlib.h>
#include <unistd.h>

/* How long healthy servers that are a little slower get to take part. */
enum { GRACE_MS = 10 };

struct pat__quorum {
    pid_t pid;
    uv_loop_t loop;
    uv_async_t wakeup;
    uv_timer_t grace;
    size_t count;
    pat_async *engines[PAT_MAX_REDLOCK_SERVERS];

    /* The poll that is being held. */
    uint64_t serial;
    size_t enough_answers, outstanding;
    pat__votes *votes;
};

/* A late answer outlives its poll. */
typedef struct {
    pat__quorum *quorum;
    uint64_t serial;
    pat_lease lease;
} ballot;

pat__quorum *pat__quorum_new(pat_client *const *servers, size_t count, pat_error *err) {
    pat__quorum *const quorum = calloc(1, sizeof *quorum);
    if (quorum ? !pat__loop_open(&quorum->loop, &quorum->wakeup, NULL, err)
               : !pat__out_of_memory(err)) {
        free(quorum);
        return NULL;
    }
    quorum->pid = getpid();
    quorum->count = count;
    uv_timer_init(&quorum->loop, &quorum->grace);
    for (size_t i = 0; i < count; i++) {
        quorum->engines[i] = pat__engine_new(&quorum->loop, pat__client_config(servers[i]));
        if (!quorum->engines[i]) {
            pat__quorum_free(quorum);
            pat__out_of_memory(err);
            return NULL;
        }
    }
    return quorum;
}

bool pat__quorum_inherited(const pat__quorum *quorum) {
    return quorum->pid != getpid();
}

void pat__quorum_free(pat__quorum *quorum) {
    for (size_t i = 0; i < quorum->count; i++)
        pat_async_close(quorum->engines[i], NULL, NULL);
    uv_close((uv_handle_t *)&quorum->grace, NULL);
    pat__loop_close(&quorum->loop, &quorum->wakeup);
    free(quorum);
}

static void on_grace_over(uv_timer_t *timer) {
    uv_stop(timer->loop);
}

static bool is_decided(const pat__quorum *quorum) {
    const pat__votes *const votes = quorum->votes;
    const size_t majority = pat__majority(quorum->count);
    if (quorum->enough_answers > 0)
        return votes->yes + votes->no >= quorum->enough_answers;
    return votes->yes >= majority ||
           (votes->no > quorum->count - majority && votes->yes + votes->no >= majority);
}

static void note_failure(pat__votes *votes, const pat_error *failure) {
    if (votes->failure.status == PAT_OK)
        votes->failure = *failure;
}

static void on_answer(const pat_error *outcome, void *arg) {
    const ballot cast = *(ballot *)arg;
    pat__quorum *const quorum = cast.quorum;
    free(arg);
    if (cast.serial != quorum->serial)
        return;
    if (outcome->status != PAT_OK)
        note_failure(quorum->votes, outcome);
    else
        ++*(cast.lease.held ? &quorum->votes->yes : &quorum->votes->no);
    if (--quorum->outstanding == 0)
        uv_stop(&quorum->loop);
    else if (is_decided(quorum) && !uv_is_active((uv_handle_t *)&quorum->grace))
        uv_timer_start(&quorum->grace, on_grace_over, GRACE_MS, 0);
}

static pat_ticket ask(pat__quorum *quorum, pat_async *engine, const pat__question *question) {
    ballot *const blank = malloc(sizeof *blank);
    pat_ticket ticket = 0;
    if (blank) {
        *blank = (ballot){.quorum = quorum, .serial = quorum->serial};
        const pat_op op = question->ask(question->arg, &blank->lease);
        ticket = pat_start(engine, pat_with_timeout(op, question->timeout_ms), on_answer, blank);
    }
    if (ticket == 0) {
        free(blank);
        note_failure(quorum->votes, &pat__no_memory);
    }
    quorum->outstanding += ticket != 0;
    return ticket;
}

void pat__quorum_ask(pat__quorum *quorum, const pat__question *question, pat__votes *votes) {
    pat_ticket tickets[PAT_MAX_REDLOCK_SERVERS];
    const size_t count = quorum->count;
    *votes = (pat__votes){0};
    quorum->votes = votes;
    quorum->enough_answers = question->enough_answers;
    quorum->outstanding = 0;
    for (size_t i = 0; i < count; i++)
        tickets[i] = ask(quorum, quorum->engines[i], question);
    if (quorum->outstanding > 0)
        uv_run(&quorum->loop, UV_RUN_DEFAULT);
    uv_timer_stop(&quorum->grace);
    quorum->serial++;
    quorum->votes = NULL;
    /* What has not been sent by now must not arrive long after. */
    for (size_t i = 0; i < count; i++)
        pat_cancel(quorum->engines[i], tickets[i]);
}
