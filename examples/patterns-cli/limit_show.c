/* patterns-cli limit show */
#include "limiters.h"

/* A check of cost 0 is allowed even when nothing remains, but the next request would not be. */
static int64_t wait_ms_of(const pat_verdict *look) {
    return !look->allowed ? look->retry_after_ms : look->remaining > 0 ? 0 : look->more_after_ms;
}

static bool is_worse(const pat_verdict *a, const pat_verdict *b) {
    if (a->never != b->never)
        return a->never;
    return wait_ms_of(a) != wait_ms_of(b) ? wait_ms_of(a) > wait_ms_of(b)
                                          : a->remaining < b->remaining;
}

/* The worst of the entries that match, or of those that do not. NULL if there are none. */
static const pat_verdict *worst_of(const limit_list *list, bool matches) {
    const pat_verdict *worst = NULL;
    for (size_t i = 0; i < list->count; i++)
        if (list->at[i].matches == matches && (!worst || is_worse(&list->at[i].verdict, worst)))
            worst = &list->at[i].verdict;
    return worst;
}

/* If the options match nothing, they must not hide a count that has used up this limit. */
static int judge_counts(const limiters *self, pat_verdict *verdict) {
    const pat_verdict *const matching = worst_of(&self->counts, true);
    const pat_verdict *const other = worst_of(&self->counts, false);
    if (matching || (other && wait_ms_of(other) > 0)) {
        *verdict = matching ? *matching : *other;
        return EXIT_DONE;
    }
    limit_entry unused = entry_from_options(self->asked, false);
    const int code = look_at(self, &unused);
    *verdict = unused.verdict;
    return code;
}

static void warn_of_doubts(const limiters *self) {
    const bool has_limit = self->asked->given & OPT(LIMIT);
    if (self->counts.matching == 0)
        warn_of_no_match(self);
    else if (!has_limit)
        report_warning("the server does not store the limit; give --limit to see what remains");
    else if (self->counts.matching > 1)
        report_warning("--limit was applied to several counts; choose one with --window, "
                       "--algorithm, --group or --shards");
    else if (self->counts.count > 1)
        report_warning("other limiters of this name count this subject too, and may deny it");
    if (self->blocks.count > self->blocks.matching)
        report_warning("the subject is blocked under another group or other shards");
    if (self->blocks.matching > 0)
        report_warning("the block may not be obeyed: only limiters with blocks or block_ms do");
}

static int show(pat_client *db, const request *asked) {
    limiters self = {.db = db, .asked = asked};
    pat_verdict verdict;
    int code = find_limiters(&self);
    code = code == EXIT_DONE ? require_window(&self) : code;
    code = code == EXIT_DONE ? judge_counts(&self, &verdict) : code;
    if (code != EXIT_DONE)
        return code;

    const pat_verdict *const block = worst_of(&self.blocks, true);
    const bool has_limit = asked->given & OPT(LIMIT), blocked = block && block->blocked;
    const bool unknown = !has_limit && !blocked, never = blocked && block->never;
    int64_t wait_ms = wait_ms_of(&verdict), reset_ms = verdict.reset_after_ms;
    if (blocked) {
        wait_ms = wait_ms > block->retry_after_ms ? wait_ms : block->retry_after_ms;
        reset_ms = reset_ms > block->retry_after_ms ? reset_ms : block->retry_after_ms;
    }
    report_value(absent_if(unknown, flag_value("allowed", wait_ms == 0)));
    report_value(flag_value("blocked", blocked));
    report_value(flag_value("matched", self.counts.matching > 0));
    report_value(absent_if(!has_limit, number_value("limit", verdict.limit)));
    report_value(absent_if(unknown, number_value("remaining", blocked ? 0 : verdict.remaining)));
    report_value(absent_if(unknown || never, duration_value("retry_after", wait_ms)));
    report_value(absent_if(never, duration_value("reset_after", reset_ms)));
    report_limiters(&self);
    warn_of_doubts(&self);
    return wait_ms == 0 ? EXIT_DONE : EXIT_NO;
}

const command limit_show_command = {
    LIMIT_COMMAND,
    .verb = "show",
    .summary = "Show what a subject has spent and has left, and spend nothing",
    .details = "It finds the subject's counts and blocks by itself; options choose among them.\n"
               "The limit is not stored, so give --limit to see what remains.\n"
               "Exits with 1 if the next request is known to be denied.",
    .run = show,
};
