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

/* Spends 1 of 1 a year, in a bucket with a group or in adopted keys. Exits if that is denied. */
static void request(const char *name, pat_str text, const char *key_template) {
    pat_ratelimit *limiter = pat_ratelimit_new(
        &(pat_ratelimit_options){.name = name,
                                 .algorithm = key_template ? PAT_FIXED_WINDOW : PAT_TOKEN_BUCKET,
                                 .limit = 1,
                                 .window_ms = INT64_C(365) * 86400000,
                                 .group = key_template ? NULL : "site",
                                 .blocks = !key_template,
                                 .key_template = key_template},
        &err);
    pat_verdict verdict;
    run(ratelimit_check(limiter, text, 1, &verdict));
    pat_ratelimit_free(limiter);
    puts(verdict.allowed ? "200" : "429");
}

/* Adds 7 for all time, and 5 to a total for a day in 2001. */
static void count(const char *name, pat_str text) {
    pat_counter *counter = pat_counter_new(&(pat_counter_options){.name = name}, &err);
    run(counter_add(counter, text, 7, NULL));
    run(counter_add(counter, pat_cstr(""), -3, NULL));
    pat_counter_free(counter);
    counter = pat_counter_new(&(pat_counter_options){.name = name,
                                                     .period = PAT_DAILY,
                                                     .pinned_ms = 1000000000000,
                                                     .keep_periods = PAT_OFF,
                                                     .shards = 4},
                              &err);
    run(counter_add_totals(counter, text, &(pat_total){pat_cstr("bytes"), 5}, 1, NULL));
    pat_counter_free(counter);
}

/* Takes a lock for an hour, and prints its owner and fence. */
static void hold(const char *name, pat_str text) {
    pat_locks *locks = pat_locks_new(&(pat_locks_options){.name = name, .lease_ms = 3600000}, &err);
    pat_lease lease;
    run(lock_acquire(locks, text, 0, &lease));
    printf("%s %lld\n", lease.owner, (long long)lease.fence);
    pat_locks_free(locks);
}

/* Appends three entries, none of which the group named text has read. */
static void fall_behind(const char *name, pat_str text) {
    pat_stream *stream = pat_stream_new(&(pat_stream_options){.name = name}, &err);
    run(stream_create_group(stream, text, pat_stream_start(), NULL));
    for (int i = 0; i < 3; i++)
        run(stream_append(stream, text, NULL));
    pat_stream_free(stream);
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

/* Finishes the next job with text as its result, which is kept for an hour. Prints its payload. */
static void complete(const char *name, pat_str text) {
    pat_queue *queue =
        pat_queue_new(&(pat_queue_options){.name = name, .keep_done_ms = 3600000}, &err);
    pat_jobs jobs;
    run(queue_reserve(queue, 1, 0, &jobs));
    if (jobs.count > 0)
        run(pat_queue_complete(queue, jobs.jobs[0].receipt, text, NULL));
    printf("%s\n", jobs.count > 0 ? jobs.jobs[0].payload.ptr : "no job");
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
    else if (strcmp(what, "request") == 0)
        request(name, text, NULL);
    else if (strcmp(what, "adopt") == 0)
        request(NULL, text, name);
    else if (strcmp(what, "count") == 0)
        count(name, text);
    else if (strcmp(what, "hold") == 0)
        hold(name, text);
    else if (strcmp(what, "stream") == 0)
        fall_behind(name, text);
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
    else if (strcmp(what, "complete") == 0)
        complete(name, text);
    else
        return EXIT_FAILURE;
    pat_client_free(db);
    return EXIT_SUCCESS;
}
