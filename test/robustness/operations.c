/* Every operation and every handle, with each allocation failing in turn. */
#include "catalogue.h"
#include "heap.h"

#include "support/app_loop.h"

#include <inttypes.h>

typedef void runner_fn(pat_op op, pat_error *err);

typedef struct {
    const stage *scene;
    size_t variant;
    const operation *entry;
    runner_fn *run;
} trial;

static redisContext *context;
static int64_t writes_when_filled;

static void setup(void) {
    stage_connect(db_deployment());
    app_open(db_options());
    if (strcmp(fixture_topology(), "cluster") != 0)
        context = server_connect(db_owner(S("")));
}

static void teardown(void) {
    redisFree(context);
    app_close();
    stage_disconnect();
}

DEPLOYMENT_FIXTURE(setup, teardown)

static void run_blocking(pat_op op, pat_error *err) {
    const pat_status status = pat_run(db, op, err);
    DEMAND(status == err->status);
}

static void run_on_context(pat_op op, pat_error *err) {
    const pat_status status = pat_context_run(context, op, err);
    DEMAND(status == err->status);
}

static void keep_outcome(const pat_error *outcome, void *err) {
    *(pat_error *)err = *outcome;
}

static void run_on_loop(pat_op op, pat_error *err) {
    *err = (pat_error){.status = PAT_EPARTIAL};
    if (pat_start(app_client, op, keep_outcome, err) == 0)
        *err = (pat_error){.status = PAT_ENOMEM, .message = "not started"};
    app_drain();
}

static void refill(const trial *t) {
    stage_refill(t->scene, t->variant);
    writes_when_filled = stage_writes();
}

/* Returns the result's gist. */
static int64_t attempt(const trial *t, int64_t passes, int64_t failures, pat_error *err) {
    void *const out = result_new(t->entry->result);
    heap_fail(passes, failures);
    t->run(t->entry->build(out), err);
    heap_restore();
    const int64_t gist = result_finish(t->entry->result, out, err);
    if (stage_writes() != writes_when_filled) {
        DEMAND_OF(err, err->status == PAT_OK || err->status == PAT_EINDOUBT || t->entry->drafts ||
                           t->entry->keeps_house);
        refill(t);
    }
    return gist;
}

static void fail_each_allocation(const trial *t, int64_t failures) {
    pat_error err;
    trying("%s in variant %zu", t->entry->code, t->variant);
    const int64_t gist = attempt(t, 0, 0, &err);
    if (err.status == PAT_EINVAL)
        return;
    const pat_status usual = err.status;
    DEMAND_OF(&err, usual == PAT_OK || usual == t->entry->refusal);
    int64_t n = 0;
    do {
        trying("%s in variant %zu, with %" PRId64 " failures after %" PRId64 " allocations",
               t->entry->code, t->variant, failures, n);
        const int64_t got = attempt(t, n++, failures, &err);
        if (err.status != usual)
            DEMAND_OF(&err, heap_failures() > 0 &&
                                (err.status == PAT_ENOMEM || err.status == PAT_EINDOUBT));
        else
            DEMAND(got == gist);
    } while (heap_failures() > 0);
    DEMAND(n > 1);
}

/* The variants take turns with the runners, as the two have nothing to do with each other. */
TEST(operations_fail_cleanly, .rows = STAGE_COUNT) {
    runner_fn *const runners[] = {run_blocking, run_on_loop,
                                  context ? run_on_context : run_blocking};
    const stage *const scene = stages[row];
    EXPECT(scene->variants > 0);
    for (size_t round = 0; round < scene->variants || round < COUNT_OF(runners); round++) {
        trial t = {scene, round % scene->variants, NULL, runners[round % COUNT_OF(runners)]};
        refill(&t);
        for (t.entry = scene->operations; t.entry; t.entry = t.entry->next) {
            fail_each_allocation(&t, 1);
            fail_each_allocation(&t, FOR_GOOD);
        }
    }
    app_close();
    stage_disconnect();
    pat_client_free(db);
    db = NULL;
    EXPECT_INT(heap_blocks(), 0);
}

TEST(handles_fail_cleanly) {
    const int64_t blocks = heap_blocks();
    for (size_t i = 0; i < STAGE_COUNT; i++) {
        for (size_t variant = 0; variant < stages[i]->variants; variant++) {
            int64_t n = 0;
            do {
                trying("%s in variant %zu, after %" PRId64, stages[i]->file, variant, n);
                heap_fail(n++, 1);
                stages[i]->open(variant);
                DEMAND(stage_close() == heap_restore() && heap_blocks() == blocks);
            } while (heap_failures() > 0);
        }
    }
}
