/* patterns-cli limit */
#include "command.h"

/* All four commands accept these, so a command line can be reused with another verb. */
#define LIMITER_OPTIONS \
    (OPT(LIMIT) | OPT(WINDOW) | OPT(ALGORITHM) | OPT(BURST) | OPT(GROUP) | OPT(SHARDS))

typedef int limit_action(pat_client *db, const pat_ratelimit *limiter, pat_str subject,
                         const request *asked);

/* A command that does not need the limit or the window gets placeholder values for them. */
static int with_limiter(pat_client *db, const request *asked, limit_action *act) {
    const pat_ratelimit_options shape = {
        .name = asked->operands[0],
        .algorithm = (pat_ratelimit_algorithm)asked->number[OPT_ALGORITHM],
        .limit = asked->given & OPT(LIMIT) ? asked->number[OPT_LIMIT] : PAT_MAX_QUOTA,
        .window_ms = asked->given & OPT(WINDOW) ? asked->number[OPT_WINDOW] : 1,
        .burst = asked->number[OPT_BURST],
        .group = asked->text[OPT_GROUP],
        .shards = (int)asked->number[OPT_SHARDS],
        .blocks = true,
    };
    pat_error err;
    pat_ratelimit *limiter = pat_ratelimit_new(&shape, &err);
    if (!limiter)
        return report_error(&err);
    const int code = act(db, limiter, pat_cstr(asked->operands[1]), asked);
    pat_ratelimit_free(limiter);
    return code;
}

static int show(pat_client *db, const pat_ratelimit *limiter, pat_str subject,
                const request *asked) {
    (void)asked;
    pat_verdict verdict;
    const int code = perform(db, pat_ratelimit_check(limiter, subject, 0, &verdict));
    if (code != EXIT_DONE)
        return code;

    /* A check of cost 0 is allowed even when nothing remains, but the next request would not be. */
    const bool has_room = verdict.allowed && verdict.remaining > 0;
    const int64_t wait_ms = has_room          ? 0
                            : verdict.allowed ? verdict.more_after_ms
                                              : verdict.retry_after_ms;
    report_value(flag_value("allowed", has_room));
    report_value(flag_value("blocked", verdict.blocked));
    report_value(number_value("limit", verdict.limit));
    report_value(number_value("remaining", verdict.remaining));
    report_value(absent_if(verdict.never, duration_value("retry_after", wait_ms)));
    report_value(absent_if(verdict.never, duration_value("reset_after", verdict.reset_after_ms)));
    return has_room ? EXIT_DONE : EXIT_NO;
}

static int reset(pat_client *db, const pat_ratelimit *limiter, pat_str subject,
                 const request *asked) {
    (void)asked;
    const int code = perform(db, pat_ratelimit_reset(limiter, subject));
    if (code == EXIT_DONE)
        report_value(flag_value("reset", true));
    return code;
}

static int block(pat_client *db, const pat_ratelimit *limiter, pat_str subject,
                 const request *asked) {
    const int code = perform(db, pat_ratelimit_block(limiter, subject, asked->number[OPT_FOR]));
    if (code == EXIT_DONE)
        report_value(flag_value("blocked", true));
    return code;
}

static int unblock(pat_client *db, const pat_ratelimit *limiter, pat_str subject,
                   const request *asked) {
    (void)asked;
    bool was_blocked;
    const int code = perform(db, pat_ratelimit_unblock(limiter, subject, &was_blocked));
    if (code != EXIT_DONE)
        return code;
    report_value(flag_value("unblocked", was_blocked));
    return was_blocked ? EXIT_DONE : EXIT_NO;
}

static int run_show(pat_client *db, const request *asked) {
    return with_limiter(db, asked, show);
}

static int run_reset(pat_client *db, const request *asked) {
    return with_limiter(db, asked, reset);
}

static int run_block(pat_client *db, const request *asked) {
    return with_limiter(db, asked, block);
}

static int run_unblock(pat_client *db, const request *asked) {
    return with_limiter(db, asked, unblock);
}

#define LIMIT_COMMAND                                                                   \
    .topic = "limit", .operands = "NAME SUBJECT", .min_operands = 2, .max_operands = 2, \
    .accepts = LIMITER_OPTIONS

const command limit_show_command = {
    LIMIT_COMMAND,
    .verb = "show",
    .needs = OPT(LIMIT) | OPT(WINDOW),
    .summary = "Show what a subject has left, and spend nothing",
    .details = "Give the application's own options: with another window, algorithm, group or\n"
               "shards it is another limiter.\n"
               "Exits with 1 if the next request would be denied.",
    .run = run_show,
};

const command limit_reset_command = {
    LIMIT_COMMAND,
    .verb = "reset",
    .needs = OPT(WINDOW),
    .summary = "Forget what a subject has spent",
    .details = "Give the application's own window, algorithm, group and shards. A block stays.",
    .run = run_reset,
};

const command limit_block_command = {
    LIMIT_COMMAND,
    .verb = "block",
    .needs = OPT(FOR),
    .summary = "Deny a subject for a time, or for good",
    .details = "It applies to all limiters of this name, group and shards that have blocks or\n"
               "block_ms set. Other limiters ignore it.",
    .run = run_block,
};

const command limit_unblock_command = {
    LIMIT_COMMAND,
    .verb = "unblock",
    .summary = "Lift a subject's block",
    .details = "Only the name, group and shards matter. Exits with 1 if there was no block.",
    .run = run_unblock,
};
