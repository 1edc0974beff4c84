/* Plays the application for the tests of patterns-cli: cli_seed WHAT NAME, with a text on standard
 * input that it stores wherever a user's text can go. */
#include <patterns.h>
#include <stdio.h>
#include <stdlib.h>

static pat_client *db;
static pat_error err;

static void run(pat_op op) {
    if (pat_run(db, op, &err) != PAT_OK) {
        fprintf(stderr, "%s\n", err.message);
        exit(EXIT_FAILURE);
    }
}

static void log_in(const char *name, pat_str text) {
    pat_sessions *store =
        pat_sessions_new(&(pat_sessions_options){.name = name, .idle_ms = 7200000}, &err);
    run(session_create(store, pat_cstr("ada"), &(pat_field){text, text}, 1, NULL));
    pat_sessions_free(store);
}

/* Spends 1 of 2 a year under each algorithm, and in a group. */
static void spend(const char *name, pat_str text) {
    pat_ratelimit_options options = {
        .name = name, .limit = 2, .window_ms = INT64_C(365) * 86400000};
    for (int i = PAT_SLIDING_WINDOW; i <= PAT_TOKEN_BUCKET + 2; i++) {
        options.algorithm = i > PAT_TOKEN_BUCKET ? PAT_SLIDING_WINDOW : (pat_ratelimit_algorithm)i;
        options.group = i == PAT_TOKEN_BUCKET + 1 ? "site" : NULL;
        options.shards = i == PAT_TOKEN_BUCKET + 2 ? 16 : 0;
        pat_ratelimit *limiter = pat_ratelimit_new(&options, &err);
        run(ratelimit_check(limiter, text, 1, NULL));
        pat_ratelimit_free(limiter);
    }
}

static void score(pat_leaderboard_options options, pat_str text) {
    options.data_name = options.name;
    pat_leaderboard *board = pat_leaderboard_new(&options, &err);
    run(leaderboard_submit(board, text, 1234567.25, PAT_SCORE_SET, NULL));
    run(leaderboard_submit(board, pat_cstr("bob"), 0.1, PAT_SCORE_SET, NULL));
    run(leaderboard_submit(board, pat_cstr("cy"), 0.1, PAT_SCORE_SET, NULL));
    run(leaderboard_set_data(board, text, text));
    pat_leaderboard_free(board);
}

/* Makes the next job dead, with text as the reason. */
static void reject(const char *name, pat_str text) {
    pat_queue *queue = pat_queue_new(&(pat_queue_options){.name = name}, &err);
    pat_jobs jobs;
    run(queue_reserve(queue, 1, 0, &jobs));
    run(queue_reject(queue, jobs.count ? jobs.jobs[0].receipt : pat_cstr(""), text, NULL));
    pat_jobs_clear(&jobs);
    pat_queue_free(queue);
}

int main(int argc, char **argv) {
    static char input[4096];
    const char *url = getenv("REDIS_URL");
    if (argc != 3 || !url)
        return EXIT_FAILURE;
    const pat_str text = {input, fread(input, 1, sizeof input, stdin)};
    const char *what = argv[1], *name = argv[2];
    db = pat_client_new(&(pat_client_options){.url = url}, &err);

    if (strcmp(what, "session") == 0)
        log_in(name, text);
    else if (strcmp(what, "spend") == 0)
        spend(name, text);
    else if (strcmp(what, "board") == 0)
        score((pat_leaderboard_options){.name = name}, text);
    else if (strcmp(what, "laps") == 0)
        score((pat_leaderboard_options){.name = name,
                                        .lowest_wins = true,
                                        .ties = PAT_TIES_LATEST,
                                        .ranking = PAT_RANK_DENSE,
                                        .period = PAT_DAILY,
                                        .zone = {.offset_minutes = -330},
                                        .keep_ms = PAT_OFF,
                                        .pinned_ms = 1000000000000},
              text);
    else if (strcmp(what, "reject") == 0)
        reject(name, text);
    else
        return EXIT_FAILURE;
    pat_client_free(db);
    return EXIT_SUCCESS;
}
