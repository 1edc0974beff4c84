#include "sweep.h"

#include "heap.h"

#include <inttypes.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum { SIDE_BY_SIDE = 32, NOTHING_FAILED = 77 };

static int64_t shortages[] = {1, FOR_GOOD};
static int64_t passes, failures;

void sweep_begin(void) {
    heap_fail(passes, failures);
}

bool sweep_hopeless(void) {
    return failures == FOR_GOOD && heap_failures() > 0;
}

bool sweep_retries(const pat_error *err) {
    demand_well_formed(err);
    if (err->status == PAT_OK)
        return false;
    DEMAND_OF(err, heap_failures() > 0);
    DEMAND_OF(err, err->status == PAT_ENOMEM || err->status == PAT_EINDOUBT ||
                       err->status == PAT_EUNAVAILABLE);
    if (sweep_hopeless())
        return false;
    sleep_ms(1);
    return true;
}

static _Noreturn void run_child(void (*scenario)(const char *name), size_t number) {
    const int64_t blocks = heap_blocks();
    fatal_hook = NULL;
    (void)prctl(PR_SET_PDEATHSIG, SIGKILL);
    (void)signal(SIGALRM, SIG_DFL);
    alarm(2 * PATIENCE_MS / 1000);
    trying("with %" PRId64 " failures after %" PRId64 " allocations", failures, passes);
    scenario(text("run%zu.", number));
    const bool failed = heap_restore();
    DEMAND(heap_blocks() == blocks);
    exit(failed ? EXIT_SUCCESS : NOTHING_FAILED);
}

static void choose_run(size_t number) {
    passes = (int64_t)(number / COUNT_OF(shortages));
    failures = shortages[number % COUNT_OF(shortages)];
}

/* Waits for a run, and returns whether it got as far as its failure. */
static bool await_child(pid_t child, size_t number) {
    int status;
    DEMAND(waitpid(child, &status, 0) == child);
    choose_run(number);
    if (!WIFEXITED(status) || (WEXITSTATUS(status) != 0 && WEXITSTATUS(status) != NOTHING_FAILED))
        fatal("the run with %" PRId64 " failures after %" PRId64 " allocations ended with %#x",
              failures, passes, (unsigned)status);
    return WEXITSTATUS(status) == 0;
}

void sweep(void (*scenario)(const char *name), int64_t burst) {
    pid_t children[SIDE_BY_SIDE];
    size_t started = 0, ended = 0, unreached = 0;
    shortages[0] = burst;
    do {
        /* Timing varies the number of allocations, so one run that is spared is not the end. */
        for (; unreached < 2 * COUNT_OF(shortages) && started - ended < SIDE_BY_SIDE; started++) {
            choose_run(started);
            const pid_t child = children[started % SIDE_BY_SIDE] = fork();
            DEMAND(child >= 0);
            if (child == 0)
                run_child(scenario, started);
        }
        unreached += !await_child(children[ended % SIDE_BY_SIDE], ended);
    } while (++ended < started);
    DEMAND(unreached < started);
}
