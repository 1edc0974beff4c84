#include "limiters.h"

#include "kept.h"
#include "keyspace.h"

enum { DAY_MS = 86400000 };

bool same_layout(const stored_key *a, const stored_key *b) {
    return equal(a->group, b->group) && a->shards == b->shards;
}

static bool same_shape(const stored_key *a, const stored_key *b) {
    return same_layout(a, b) && a->kind == b->kind && a->window_ms == b->window_ms &&
           a->window == b->window && a->end_ms == b->end_ms;
}

static bool agrees(const request *asked, option_id id, int64_t stored) {
    return !set_has(asked->given, id) || asked->number[id] == stored;
}

static bool matches_options(const request *asked, const stored_key *shape) {
    const char *const group = asked->text[OPT_GROUP];
    return (!group || equal(shape->group, pat_cstr(group))) &&
           agrees(asked, OPT_SHARDS, shape->shards) &&
           (!is_limit(shape->kind) || (agrees(asked, OPT_ALGORITHM, shape->kind) &&
                                       agrees(asked, OPT_WINDOW, shape->window_ms)));
}

static void add_entry(limit_list *list, limit_entry entry) {
    for (size_t i = 0; i < list->count; i++)
        if (same_shape(&list->at[i].shape, &entry.shape))
            return;
    entry.shape.group = keep_bytes(entry.shape.group);
    list->at = with_room(list->at, list->count, sizeof entry);
    list->at[list->count++] = entry;
    list->matching += entry.matches;
}

/* The key of a window with a period or an anchor outlasts it. */
static bool is_current(const stored_key *shape) {
    const int64_t left_ms = shape->end_ms - unix_ms();
    return shape->end_ms == 0 || (left_ms > 0 && left_ms <= shape->window_ms);
}

static void consider_key(pat_str key, void *arg) {
    limiters *const self = arg;
    stored_key shape;
    if (!parse_key(key, &shape) || !equal(shape.name, pat_cstr(self->asked->operands[0])))
        return;
    limit_entry entry = {.shape = shape, .matches = matches_options(self->asked, &shape)};
    if (equal(shape.subject, pat_cstr(self->asked->operands[1])) && is_current(&shape)) {
        self->has_adopted_block |= shape.kind == KEY_ADOPTED_BLOCK;
        if (is_limit(shape.kind) || shape.kind == KEY_BLOCK)
            add_entry(shape.kind == KEY_BLOCK ? &self->blocks : &self->counts, entry);
    }
    if (is_limit(shape.kind)) {
        entry.shape = (stored_key){.kind = KEY_BLOCK, .group = shape.group, .shards = shape.shards};
        entry.matches = matches_options(self->asked, &entry.shape);
        add_entry(&self->layouts, entry);
    }
}

limit_entry entry_from_options(const request *asked, bool is_block) {
    const bool is_fixed =
        asked->given & (OPT(KEY_TEMPLATE) | CALENDAR_OPTIONS) && !(asked->given & OPT(ALGORITHM));
    const key_kind algorithm = is_fixed ? KEY_FIXED_WINDOW : (key_kind)asked->number[OPT_ALGORITHM];
    return (limit_entry){.shape = {.kind = is_block ? KEY_BLOCK : algorithm,
                                   .holds = holds_of(algorithm),
                                   .window_ms = asked->number[OPT_WINDOW],
                                   .window = -1,
                                   .group = pat_cstr(asked->text[OPT_GROUP]),
                                   .shards = (int)asked->number[OPT_SHARDS]},
                         .matches = true};
}

static int64_t start_of_window(void *shape) {
    return ((stored_key *)shape)->window * ((stored_key *)shape)->window_ms;
}

/* For a block, the limiter has no limit, and its window does not matter. It borrows shape. */
static pat_ratelimit_options options_for(const request *asked, stored_key *shape) {
    const bool counts = is_limit(shape->kind);
    const pat_period period = (pat_period)asked->number[OPT_PERIOD];
    return (pat_ratelimit_options){
        .name = asked->operands[0],
        .algorithm = counts ? (pat_ratelimit_algorithm)shape->kind : PAT_FIXED_WINDOW,
        .limit = counts ? PAT_MAX_QUOTA : PAT_OFF,
        .window_ms = shape->window_ms > 0 || period != PAT_ALL_TIME ? shape->window_ms : DAY_MS,
        .period = period,
        .zone = zone_of(asked->number[OPT_ZONE]),
        .anchor_ms = shape->end_ms > 0 ? shape->end_ms : asked->number[OPT_ANCHOR_MS],
        .clock = {counts && shape->window >= 0 ? start_of_window : NULL, shape},
        .group = shape->group.len > 0 ? shape->group.ptr : NULL,
        .shards = shape->shards,
        .key_template = asked->text[OPT_KEY_TEMPLATE],
        .blocks = !counts,
    };
}

static int look_with(const limiters *self, pat_ratelimit_options shape, limit_entry *entry) {
    pat_error err;
    pat_ratelimit *const limiter = pat_ratelimit_new(&shape, &err);
    const pat_str subject = pat_cstr(self->asked->operands[1]);
    const pat_status status =
        limiter ? pat_run(self->db, pat_ratelimit_check(limiter, subject, 0, &entry->verdict), &err)
                : err.status;
    pat_ratelimit_free(limiter);
    /* On a cluster, a template without a hash tag can have no blocks. */
    if (status == PAT_EINVAL && limiter && shape.blocks && shape.key_template &&
        strstr(err.message, "slot"))
        return EXIT_DONE;
    entry->unreadable = status == PAT_EDATA && self->repairs;
    return status == PAT_OK || entry->unreadable ? EXIT_DONE : report_error(&err);
}

/* A bucket's rate is not stored. At the slowest rate that can hold what is missing, little has come
 * back since its last check. */
static int measure_bucket(const limiters *self, pat_ratelimit_options shape, limit_entry *entry) {
    const int64_t windows = PAT_MAX_DURATION_MS / shape.window_ms;
    for (shape.limit = 1;; shape.limit *= 10) {
        const bool is_largest = shape.limit >= PAT_MAX_QUOTA / windows;
        shape.burst = is_largest ? PAT_MAX_QUOTA : shape.limit * windows;
        shape.limit = is_largest ? PAT_MAX_QUOTA / windows + (windows > 1) : shape.limit;
        const int code = look_with(self, shape, entry);
        if (code != EXIT_DONE || entry->unreadable || entry->verdict.remaining > 0 || is_largest)
            return code;
    }
}

int look_at(const limiters *self, limit_entry *entry) {
    const request *const asked = self->asked;
    pat_ratelimit_options shape = options_for(asked, &entry->shape);
    pat_verdict *const verdict = &entry->verdict;
    if (!is_limit(entry->shape.kind))
        return look_with(self, shape, entry);

    const bool is_bucket = entry->shape.kind == KEY_TOKEN_BUCKET && shape.window_ms > 0;
    int code = is_bucket ? measure_bucket(self, shape, entry) : look_with(self, shape, entry);
    entry->used = verdict->limit - verdict->remaining;
    if (code != EXIT_DONE || !(asked->given & OPT(LIMIT)))
        return code;
    shape.limit = asked->number[OPT_LIMIT];
    shape.burst = asked->number[OPT_BURST];
    code = look_with(self, shape, entry);
    if (is_bucket && verdict->remaining > 0)
        entry->used = verdict->limit - verdict->remaining;
    return code;
}

int change_limit(const limiters *self, const stored_key *shape, limit_change change) {
    stored_key borrowed = *shape;
    const pat_ratelimit_options chosen = options_for(self->asked, &borrowed);
    pat_error err;
    pat_ratelimit *const limiter = pat_ratelimit_new(&chosen, &err);
    if (!limiter)
        return report_error(&err);
    const pat_str subject = pat_cstr(self->asked->operands[1]);
    const int code =
        perform(self->db, change == LIMIT_RESET ? pat_ratelimit_reset(limiter, subject)
                          : change == LIMIT_BLOCK
                              ? pat_ratelimit_block(limiter, subject, self->asked->number[OPT_FOR])
                              : pat_ratelimit_unblock(limiter, subject, NULL));
    pat_ratelimit_free(limiter);
    return code;
}

static int find_by_options(limiters *self, limit_list *list, bool is_block) {
    limit_entry entry = entry_from_options(self->asked, is_block);
    const int code = look_at(self, &entry);
    if (code == EXIT_DONE && (entry.unreadable || entry.used > 0 || entry.verdict.blocked))
        add_entry(list, entry);
    return code;
}

static int look_at_all(const limiters *self, limit_list *list) {
    int code = EXIT_DONE;
    for (size_t i = 0; code == EXIT_DONE && i < list->count; i++)
        code = look_at(self, &list->at[i]);
    return code;
}

void scan_limiters(limiters *self) {
    if (self->asked->given & (OPT(KEY_TEMPLATE) | OPT(NO_SCAN) | CALENDAR_OPTIONS))
        return;
    pat_error err;
    const char *const prefix = keep_format("%s:", self->asked->operands[0]);
    self->scanned = scan_keys(self->db, prefix, consider_key, self, &err) == PAT_OK;
    if (self->has_adopted_block)
        report_warning("a limiter with a key_template blocks this subject; give --key-template");
    if (self->scanned)
        return;
    self->counts = self->blocks = self->layouts = (limit_list){0};
    report_warning("only the given options were tried, because the scan failed: %s", err.message);
}

int find_limiters(limiters *self) {
    const uint64_t given = self->asked->given;
    int code;
    scan_limiters(self);
    if (self->scanned) {
        code = look_at_all(self, &self->counts);
        return code == EXIT_DONE ? look_at_all(self, &self->blocks) : code;
    }
    code = find_by_options(self, &self->blocks, true);
    return code == EXIT_DONE && given & (OPT(WINDOW) | OPT(PERIOD))
               ? find_by_options(self, &self->counts, false)
               : code;
}

int require_window(const limiters *self) {
    if (self->asked->given & (OPT(WINDOW) | OPT(PERIOD)) ||
        self->layouts.count + self->blocks.count > 0)
        return EXIT_DONE;
    if (!self->scanned)
        return report_failure(EXIT_USAGE, "--window is missing, and is needed without a scan");
    return report_failure(EXIT_USAGE,
                          "nothing matched: no limiter has stored anything under %s, and --window "
                          "is missing; 'patterns-cli overview' lists the names",
                          quoted(self->asked->operands[0]).text);
}

void warn_of_no_match(const limiters *self) {
    const char *const name = keep_format("%s", quoted(self->asked->operands[0]).text);
    if (!self->scanned)
        report_warning("nothing matched: the subject has spent nothing, or an option is wrong");
    else if (self->counts.count > 0)
        report_warning("nothing matched these options, but %s counts this subject with others; "
                       "leave the options out",
                       name);
    else if (self->layouts.count > 0)
        report_warning("nothing matched: %s has counts, but none for this subject", name);
    else
        report_warning("nothing matched: no limiter has a count under %s", name);
}

static value group_of(const limit_entry *entry) {
    return absent_if(entry->shape.group.len == 0, text_value("group", entry->shape.group));
}

static value shards_of(const limit_entry *entry) {
    return absent_if(entry->shape.shards == 0, number_value("shards", entry->shape.shards));
}

static row count_row(const void *source, size_t index) {
    const limit_entry *const entry = &((const limit_entry *)source)[index];
    return (row){{
        text_value("algorithm", pat_cstr(entry->shape.holds)),
        duration_value("window", entry->verdict.period_ms > 0 ? entry->verdict.period_ms
                                                              : entry->shape.window_ms),
        group_of(entry),
        shards_of(entry),
        absent_if(entry->unreadable, number_value("used", entry->used)),
        absent_if(entry->unreadable, duration_value("reset_after", entry->verdict.reset_after_ms)),
        flag_value("matched", entry->matches),
    }};
}

static row block_row(const void *source, size_t index) {
    const limit_entry *const entry = &((const limit_entry *)source)[index];
    return (row){{
        absent_if(entry->verdict.never,
                  duration_value("blocked_for", entry->verdict.retry_after_ms)),
        group_of(entry),
        shards_of(entry),
        flag_value("matched", entry->matches),
    }};
}

void report_limiters(const limiters *self) {
    report_table("counts", count_row, self->counts.at, self->counts.count);
    report_table("blocks", block_row, self->blocks.at, self->blocks.count);
}
