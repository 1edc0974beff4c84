#include "services/poll.h"

#include "engine/runners/client.h"
#include "engine/runners/engine.h"
#include "engine/runners/loop.h"

#include <stdlib.h>
#include <unistd.h>

/* How long healthy servers that are a little slower get to take part. */
enum { GRACE_MS = 10 };

struct pat__panel {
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
    pat__panel *panel;
    uint64_t serial;
    pat_lease lease;
} ballot;

pat__panel *pat__panel_new(pat_client *const *servers, size_t count, pat_error *err) {
    pat__panel *const panel = calloc(1, sizeof *panel);
    if (panel ? !pat__loop_open(&panel->loop, &panel->wakeup, NULL, err)
              : !pat__out_of_memory(err)) {
        free(panel);
        return NULL;
    }
    panel->pid = getpid();
    panel->count = count;
    uv_timer_init(&panel->loop, &panel->grace);
    for (size_t i = 0; i < count; i++) {
        panel->engines[i] = pat__engine_new(&panel->loop, pat__client_config(servers[i]));
        if (!panel->engines[i]) {
            pat__panel_free(panel);
            pat__out_of_memory(err);
            return NULL;
        }
    }
    return panel;
}

bool pat__panel_inherited(const pat__panel *panel) {
    return panel->pid != getpid();
}

void pat__panel_free(pat__panel *panel) {
    for (size_t i = 0; i < panel->count; i++)
        pat_async_close(panel->engines[i], NULL, NULL);
    uv_close((uv_handle_t *)&panel->grace, NULL);
    pat__loop_close(&panel->loop, &panel->wakeup);
    free(panel);
}

static void on_grace_over(uv_timer_t *timer) {
    uv_stop(timer->loop);
}

static bool is_decided(const pat__panel *panel) {
    const pat__votes *const votes = panel->votes;
    const size_t majority = pat__majority(panel->count);
    if (panel->enough_answers > 0)
        return votes->yes + votes->no >= panel->enough_answers;
    return votes->yes >= majority ||
           (votes->no > panel->count - majority && votes->yes + votes->no >= majority);
}

static void note_failure(pat__votes *votes, const pat_error *failure) {
    if (votes->failure.status == PAT_OK)
        votes->failure = *failure;
}

static void on_answer(const pat_error *outcome, void *arg) {
    const ballot cast = *(ballot *)arg;
    pat__panel *const panel = cast.panel;
    free(arg);
    if (cast.serial != panel->serial)
        return;
    if (outcome->status != PAT_OK)
        note_failure(panel->votes, outcome);
    else
        ++*(cast.lease.held ? &panel->votes->yes : &panel->votes->no);
    if (--panel->outstanding == 0)
        uv_stop(&panel->loop);
    else if (is_decided(panel) && !uv_is_active((uv_handle_t *)&panel->grace))
        uv_timer_start(&panel->grace, on_grace_over, GRACE_MS, 0);
}

static pat_ticket ask(pat__panel *panel, pat_async *engine, const pat__question *question) {
    ballot *const blank = malloc(sizeof *blank);
    pat_ticket ticket = 0;
    if (blank) {
        *blank = (ballot){.panel = panel, .serial = panel->serial};
        const pat_op op = question->ask(question->arg, &blank->lease);
        ticket = pat_start(engine, pat_with_timeout(op, question->timeout_ms), on_answer, blank);
    }
    if (ticket == 0) {
        free(blank);
        note_failure(panel->votes, &pat__no_memory);
    }
    panel->outstanding += ticket != 0;
    return ticket;
}

void pat__poll(pat__panel *panel, const pat__question *question, pat__votes *votes) {
    pat_ticket tickets[PAT_MAX_REDLOCK_SERVERS];
    const size_t count = panel->count;
    *votes = (pat__votes){0};
    panel->votes = votes;
    panel->enough_answers = question->enough_answers;
    panel->outstanding = 0;
    for (size_t i = 0; i < count; i++)
        tickets[i] = ask(panel, panel->engines[i], question);
    if (panel->outstanding > 0)
        uv_run(&panel->loop, UV_RUN_DEFAULT);
    uv_timer_stop(&panel->grace);
    panel->serial++;
    panel->votes = NULL;
    /* What has not been sent by now must not arrive long after. */
    for (size_t i = 0; i < count; i++)
        pat_cancel(panel->engines[i], tickets[i]);
}
