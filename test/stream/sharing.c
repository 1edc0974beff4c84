/* How the consumers of a group share its entries. */
#include "rig.h"

enum { CONSUMERS = 4, ENTRIES = 20 };

static void setup(void) {
    rig_setup();
    app_open(db_options());
}

DEPLOYMENT_FIXTURE(setup, rig_teardown)

static pat_consumer *consumers[CONSUMERS];
static const pat_stream_entry *running[CONSUMERS];
static int handled[CONSUMERS], total;

static pat_entry_outcome start_entry(pat_consumer *self, const pat_stream_entry *entry, void *arg) {
    const ptrdiff_t index = (pat_consumer **)arg - consumers;
    (void)self;
    running[index] = entry;
    handled[index]++;
    total++;
    return PAT_ENTRY_LATER;
}

/* In each round all four work for 100 ms, so one that read too far ahead would leave another idle.
 */
TEST(slow_entries_are_split_evenly, .rows = 2) {
    make_group();
    if (row)
        append_many(ENTRIES);
    for (size_t i = 0; i < CONSUMERS; i++)
        consumers[i] = MUST_MAKE(pat_consumer_start, app_client, orders,
                                 &(pat_consumer_options){.group = GROUP.ptr,
                                                         .name = text("consumer%zu", i),
                                                         .on_entry = start_entry,
                                                         .arg = &consumers[i]});
    if (!row) {
        APP_UNTIL(db_calls("xreadgroup") >= CONSUMERS);
        append_many(ENTRIES);
    }
    for (int round = 1; round <= ENTRIES / CONSUMERS; round++) {
        APP_UNTIL(total == round * CONSUMERS);
        app_run_for(100);
        for (size_t i = 0; i < CONSUMERS; i++)
            pat_consumer_finish(consumers[i], running[i], PAT_ENTRY_DONE);
    }
    for (size_t i = 0; i < CONSUMERS; i++)
        EXPECT_INT(handled[i], ENTRIES / CONSUMERS);
}

TEST(a_fast_handler_still_gets_whole_batches) {
    append_many(6400);
    consume((pat_consumer_options){0});
    while (told.entries < 6400)
        app_turn();
    EXPECT_BETWEEN(db_calls("xreadgroup"), 100, 150);
}
