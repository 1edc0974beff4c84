/* Once an outage is known, no caller waits for it. */
#include "campaign.h"

/* The calls are spread over more than the timeout, so a client whose callers take turns to probe
 * the server is never prompt. On a loaded machine a series is simply tried again. */
enum {
    SERIES_MS = 2 * TIMEOUT_MS,
    GAP_MS = 5,
    PROMPT_MS = 5,
    WAITED_MS = TIMEOUT_MS / 2,
    MAX_SERIES = 4
};

const char outage_key[] = "outage";

static pat_status read_key(pat_client *client) {
    const pat_str argv[] = {S("GET"), pat_cstr(outage_key)};
    return pat_run(client, pat_command(PAT_READS, argv, COUNT_OF(argv), NULL), NULL);
}

/* Whether nine calls in ten took at most PROMPT_MS, and none waited for the server. */
static bool series_is_prompt(pat_client *client) {
    int64_t calls = 0, slow = 0, longest_ms = 0;
    for (const int64_t end_ms = now_ms() + SERIES_MS; now_ms() < end_ms; sleep_ms(GAP_MS)) {
        const int64_t began_ms = now_ms();
        EXPECT_STATUS(read_key(client), PAT_EUNAVAILABLE);
        const int64_t took_ms = now_ms() - began_ms;
        calls++;
        slow += took_ms > PROMPT_MS;
        longest_ms = took_ms > longest_ms ? took_ms : longest_ms;
    }
    return slow <= calls / 10 && longest_ms < WAITED_MS;
}

void check_outage(const campaign *c, void (*set_outage)(const campaign *c, bool on)) {
    pat_client *client = MUST_MAKE(pat_client_new, &c->options);
    WAIT_UNTIL(read_key(client) == PAT_OK);
    set_outage(c, true);

    /* Two calls may wait while the client finds out. */
    EXPECT_STATUS(read_key(client), PAT_EUNAVAILABLE);
    EXPECT_STATUS(read_key(client), PAT_EUNAVAILABLE);
    for (int series = 1; !series_is_prompt(client); series++)
        if (series == MAX_SERIES)
            fatal("calls still wait for the server, long after its outage began");

    set_outage(c, false);
    WAIT_UNTIL(read_key(client) == PAT_OK);
    pat_client_free(client);
}
