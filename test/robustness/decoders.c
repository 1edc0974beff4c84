/* Every operation, given replies of the wrong shape at each of its steps. */
#include "heap.h"
#include "tape.h"

#include "support/test.h"

enum { PLAYS = 600 };

static void connect_stage(void) {
    stage_connect(db_deployment());
}

DEPLOYMENT_FIXTURE(connect_stage, stage_disconnect)

static void play_often(const tape *recorded, dice *d) {
    const int64_t blocks = heap_blocks();
    int refused = 0;
    for (int i = 0; i < PLAYS && tape_has_replies(recorded); i++) {
        refused += tape_play(recorded, d) != PAT_OK;
        DEMAND(heap_blocks() == blocks);
    }
    DEMAND(refused > 0 || !tape_has_replies(recorded));
}

/* Returns whether the operation applies to the variant. */
static bool try_variant(const stage *scene, size_t variant, const operation *entry, dice *d) {
    tape *pair[2];
    tape_record(db_deployment(), scene, variant, entry, pair);
    const bool applies = pair[0];
    for (size_t i = 0; i < 2 && pair[i]; i++) {
        play_often(pair[i], d);
        tape_free(pair[i]);
    }
    return applies;
}

TEST(wrong_replies_give_errors_or_readable_results, .rows = STAGE_COUNT) {
    const stage *const scene = stages[row];
    dice d = {.random = rng_new((uint64_t)row)};
    for (const operation *entry = scene->operations; entry; entry = entry->next) {
        bool applies = false;
        for (size_t variant = 0; variant < scene->variants; variant++)
            applies |= try_variant(scene, variant, entry, &d);
        DEMAND(applies);
    }
}
