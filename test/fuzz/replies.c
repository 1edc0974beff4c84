/* Every operation's decoders. The input chooses an operation, and how the replies that a real
 * server gave it go wrong. TOPOLOGY=cluster records them on a cluster. */
#include "fuzz.h"

#include "robustness/tape.h"

enum { MAX_TAPES = 1024 };

static deployment *servers;
static const char *scratch;
static struct {
    tape *recorded;
    const char *code;
} tapes[MAX_TAPES];
static size_t tape_count;

static void stop_servers(void) {
    stage_disconnect();
    deployment_free(servers);
    remove_tree(scratch);
}

static void record(const stage *scene, size_t variant, const operation *entry) {
    tape *pair[2];
    tape_record(servers, scene, variant, entry, pair);
    for (size_t i = 0; i < 2 && pair[i]; i++) {
        REQUIRE(tape_count < MAX_TAPES);
        tapes[tape_count].code = entry->code;
        tapes[tape_count++].recorded = pair[i];
    }
}

static void record_all(void) {
    const char *const name = getenv("TOPOLOGY");
    scratch = temp_dir();
    REQUIRE(setenv("TMPDIR", scratch, 1) == 0);
    servers = deployment_start(name && *name ? name : "single");
    REQUIRE(atexit(stop_servers) == 0);
    stage_connect(servers);
    for (size_t i = 0; i < stage_count; i++)
        for (const operation *entry = stages[i]->operations; entry; entry = entry->next)
            for (size_t variant = 0; variant < stages[i]->variants; variant++)
                record(stages[i], variant, entry);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    dice d = {data, size, {size}};
    if (!servers)
        record_all();
    const size_t chosen = roll(&d, tape_count);
    trying("%s", tapes[chosen].code);
    tape_play(tapes[chosen].recorded, &d);
    return 0;
}
