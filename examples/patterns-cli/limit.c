/* patterns-cli limit reset, block and unblock */
#include "limiters.h"

static int change_matching(const limiters *self, const limit_list *list, limit_change change) {
    int code = EXIT_DONE;
    for (size_t i = 0; code == EXIT_DONE && i < list->count; i++)
        if (list->at[i].matches)
            code = change_limit(self, &list->at[i].shape, change);
    return code;
}

static int reset(pat_client *db, const request *asked) {
    limiters self = {.db = db, .asked = asked, .repairs = true};
    int code = find_limiters(&self);
    code = code == EXIT_DONE ? require_window(&self) : code;
    code = code == EXIT_DONE ? change_matching(&self, &self.counts, LIMIT_RESET) : code;
    if (code != EXIT_DONE)
        return code;
    report_value(flag_value("reset", self.counts.matching > 0));
    report_limiters(&self);
    if (self.counts.matching == 0)
        warn_of_no_match(&self);
    else if (self.counts.count > self.counts.matching)
        report_warning("other counts of this subject stay; leave the options out to reset all");
    if (self.blocks.count > 0)
        report_warning("the subject is still blocked; 'limit unblock' lifts that");
    return self.counts.matching > 0 ? EXIT_DONE : EXIT_NO;
}

static int unblock(pat_client *db, const request *asked) {
    limiters self = {.db = db, .asked = asked, .repairs = true};
    int code = find_limiters(&self);
    code = code == EXIT_DONE ? change_matching(&self, &self.blocks, LIMIT_UNBLOCK) : code;
    if (code != EXIT_DONE)
        return code;
    report_value(flag_value("unblocked", self.blocks.matching > 0));
    report_limiters(&self);
    if (self.blocks.count > self.blocks.matching)
        report_warning("the subject is still blocked under another group or other shards");
    else if (self.blocks.count == 0)
        report_warning("nothing matched: no block of this subject was found");
    if (self.counts.count > 0)
        report_warning("what the subject has spent stays; 'limit reset' forgets that");
    return self.blocks.matching > 0 ? EXIT_DONE : EXIT_NO;
}

/* Equal subjects of two groups may be different people, so a group is not blocked on a guess. */
static bool concerns_subject(const limiters *self, const stored_key *layout) {
    for (size_t i = 0; i < self->counts.count; i++)
        if (same_layout(&self->counts.at[i].shape, layout))
            return true;
    return layout->group.len == 0 || self->asked->given & OPT(GROUP);
}

static int block(pat_client *db, const request *asked) {
    limiters self = {.db = db, .asked = asked};
    /* The scan can take a while, so the block that the options lead to comes first. */
    const stored_key first = entry_from_options(asked, true).shape;
    int code = change_limit(&self, &first, LIMIT_BLOCK);
    if (code == EXIT_DONE)
        scan_limiters(&self);
    size_t covered = 0;
    for (size_t i = 0; code == EXIT_DONE && i < self.layouts.count; i++) {
        const limit_entry *const layout = &self.layouts.at[i];
        if (!layout->matches || !concerns_subject(&self, &layout->shape))
            continue;
        covered++;
        if (!same_layout(&layout->shape, &first))
            code = change_limit(&self, &layout->shape, LIMIT_BLOCK);
    }
    if (code != EXIT_DONE)
        return code;
    report_value(flag_value("blocked", true));
    if (self.scanned && self.layouts.count == 0)
        report_warning("nothing matched: no limiter has a count under %s; check the name",
                       quoted(asked->operands[0]).text);
    else if (covered < self.layouts.count)
        report_warning("limiters of this name with another group or other shards will not see "
                       "the block; 'patterns-cli overview' lists them");
    report_warning("the block may not be obeyed: only limiters with blocks or block_ms do, and the "
                   "server does not store which those are");
    return EXIT_DONE;
}

const command limit_reset_command = {
    LIMIT_COMMAND,
    .verb = "reset",
    .summary = "Forget what a subject has spent",
    .details =
        "It finds the subject's counts by itself; options choose among them. A block stays.\n"
        "Exits with 1 if nothing matched.",
    .run = reset,
};

const command limit_block_command = {
    LIMIT_COMMAND,
    .verb = "block",
    .needs = OPT(FOR),
    .summary = "Deny a subject for a time, or for good",
    .details = "It finds the name's shards, and the groups in which the subject has a count.\n"
               "Only limiters that have blocks or block_ms set obey it.",
    .run = block,
};

const command limit_unblock_command = {
    LIMIT_COMMAND,
    .verb = "unblock",
    .summary = "Lift a subject's blocks",
    .details = "It finds them by itself; --group and --shards choose among them.\n"
               "Exits with 1 if nothing matched.",
    .run = unblock,
};
