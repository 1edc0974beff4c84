/* A queue that has lost keys. */
#include "catalogue.h"

#include "support/fake_clock.h"

HANDLE_TYPE(pat_queue)

#define KEY(role) "mail:queue{mail}:" role

static const char *const losses[][4] = {
    {KEY("records"), KEY("heads"), KEY("ticks"), KEY("finished")},
    {KEY("payloads"), KEY("ready"), KEY("control"), KEY("results")}};

static const pat_queue *queue;
static size_t loss;

static void open_handles(size_t variant) {
    loss = variant;
    queue = HANDLE(pat_queue, &(pat_queue_options){.name = "mail", .keep_done_ms = HOUR_MS});
}

/* One job is done, one leased, one ready, and one waits behind that. */
static void fill(void) {
    pat_jobs taken;
    pat_op ops[5];
    for (size_t i = 0; i < 4; i++) {
        const pat_push_options options = {.id = member_at(i),
                                          .order_key = member_at(i < 2 ? i : 2)};
        ops[i] = pat_queue_push(queue, S("work"), &options, NULL);
    }
    ops[4] = pat_queue_reserve(queue, 2, 0, &taken);
    store_all(ops, 5);
    ops[0] = pat_queue_complete(queue, taken.jobs[0].receipt, S("42"), NULL);
    ops[1] = pat_queue_schedule(queue, S("report"), "@yearly", S("work"), NULL);
    ops[2] = pat_queue_pause(queue);
    store_all(ops, 3);
    pat_jobs_clear(&taken);
    for (size_t i = 0; i < COUNT_OF(losses[loss]); i++)
        ops[i] = pat_command(PAT_WRITES, (pat_str[]){S("DEL"), pat_cstr(losses[loss][i])}, 2, NULL);
    store_all(ops, COUNT_OF(losses[loss]));
}

STAGE(COUNT_OF(losses), open_handles, fill)

OPERATION(a_number, pat_queue_repair(loss == 0 ? queue : NULL, out))
OPERATION(a_repair, pat_queue_repair_report(loss == 1 ? queue : NULL, out))
