/* A weighted union. Scores pass through the client, so the boards may be in any slots. They are
 * summed in a staging board in the target's slot, which expires if the operation is abandoned. */
#include "patterns/leaderboard/board.h"

#include "core/number.h"
#include "core/token.h"
#include "patterns/leaderboard/union_add.lua.h"
#include "patterns/leaderboard/union_commit.lua.h"
#include "patterns/leaderboard/union_scan.lua.h"

#include <math.h>

enum { STAGING_TTL_MS = 10 * 60 * 1000, TOKEN_SIZE = 9, MAX_RESCANS = 3, MAX_SAMPLES = 8 };
enum { MEMBER, SCORE, TIME, ROW_SIZE };

typedef struct {
    pat__op op;
    pat__board_view into;
    pat__board_views sources;
    double *weights;
    int64_t ttl_ms;
    pat_str staging;              /* The part of the staging keys that is unique to this union. */
    size_t source;                /* The one being scanned. */
    pat_str samples[MAX_SAMPLES]; /* The first members of its scan: see union_scan.lua. */
    size_t sample_count;
    int rescans;
    bool at_start;
    bool has_seen;       /* The staging board has members of this source. */
    int64_t size, steps; /* What the staging board should have by now. */
} union_op;

static void call_on_staging(union_op *self, const pat__board_script *script) {
    pat__op *const op = &self->op;
    pat__call(op, &PAT__BOARD_VARIANT(*script, self->into.board));
    pat__board_keys(op, &self->into, self->staging);
    pat__board_side_key(op, &self->into, self->staging, PAT__LIT(":step"));
    pat__board_side_key(op, &self->into, self->staging, PAT__LIT(":seen"));
    if (script == &union_commit_lua)
        pat__board_keys(op, &self->into, PAT__LIT(""));
    pat__board_args(op, &self->into);
    pat__arg_int(op, self->size);
    pat__arg_int(op, self->steps);
    pat__arg_int(op, STAGING_TTL_MS);
}

static void send_commit(union_op *self) {
    const pat__board_view *const into = &self->into;
    call_on_staging(self, &union_commit_lua);
    pat__arg_int(&self->op, into->board->max_members);
    if (self->ttl_ms > 0 && !into->board->calendar.clock.now_ms)
        pat__arg_int(&self->op, -self->ttl_ms);
    else
        pat__arg_expiry(&self->op, &into->board->calendar, &into->moment,
                        self->ttl_ms > 0 ? into->moment.now_ms + self->ttl_ms : into->expires_ms);
}

static bool read_size(union_op *self, const redisReply *reply) {
    if (!pat__reply_int(reply, &self->size) || self->size < -1)
        return pat__op_unexpected(&self->op);
    return self->size >= 0 || pat__op_fail(&self->op, PAT_EUNAVAILABLE,
                                           "the server lost the union while it was being built; "
                                           "the board is unchanged: run it again");
}

static void on_committed(pat__op *op, const pat__replies *replies) {
    union_op *const self = (union_op *)op;
    const int64_t max_members = self->into.board->max_members, before = self->size;
    if (!read_size(self, replies->at[0]))
        return;
    if (max_members == 0 || self->size <= max_members) {
        *(int64_t *)op->out = self->size;
    } else if (self->size < before || pat__op_unexpected(op)) {
        pat__op_unchanged(op);
        pat__op_progress(op);
        send_commit(self);
    }
}

static void send_scan(union_op *self, pat_str cursor) {
    const pat__board_view *const source = &self->sources.views[self->source];
    pat__board_call(&self->op, &PAT__BOARD_VARIANT(union_scan_lua, source->board), source);
    PAT__ARG(&self->op, cursor);
    for (size_t i = 0; i < self->sample_count; i++)
        PAT__ARG(&self->op, self->samples[i]);
    self->at_start = pat__equal(cursor, PAT__LIT("0"));
}

static void send_add(union_op *self, const redisReply *rows, bool last) {
    pat__op *const op = &self->op;
    call_on_staging(self, &union_add_lua);
    self->steps++;
    pat__arg_int(op, last);
    pat__arg_int(op, self->has_seen);
    self->has_seen = !last && (self->has_seen || rows->elements > 0);
    for (size_t at = 0; at < rows->elements && pat__op_ok(op); at += ROW_SIZE) {
        double score;
        if (!pat__reply_double(rows->element[at + SCORE], &score))
            pat__op_unexpected(op);
        else if (!isfinite(score *= self->weights[self->source]))
            pat__op_fail(op, PAT_ERANGE, "a weighted score would overflow; nothing was changed");
        PAT__ARG(op, pat__string_at(rows, at + MEMBER));
        pat__arg_double(op, pat__op_ok(op) ? score : 0);
        PAT__ARG(op, pat__string_at(rows, at + TIME));
    }
}

static void take_samples(union_op *self, const redisReply *rows) {
    self->sample_count = pat__min_size(rows->elements / ROW_SIZE, MAX_SAMPLES);
    for (size_t i = 0; i < self->sample_count; i++)
        self->samples[i] =
            pat__op_copy(&self->op, PAT__PARTS(pat__string_at(rows, i * ROW_SIZE + MEMBER)));
}

/* Each round trip writes one batch and reads the next. */
static void on_scanned(pat__op *op, const pat__replies *replies) {
    union_op *const self = (union_op *)op;
    const bool added = self->steps > 0;
    pat__op_progress(op);
    if (added && !read_size(self, replies->at[0]))
        return;
    if (self->source == self->sources.count) {
        op->step = on_committed;
        send_commit(self);
        return;
    }
    pat_str cursor;
    const redisReply *rows;
    size_t bytes = 0;
    int64_t order_changed;
    if (!pat__reply_unpack(replies->at[added], "san", &cursor, &rows, &order_changed) ||
        !pat__reply_strings(rows, &bytes) || rows->elements % ROW_SIZE != 0) {
        pat__op_unexpected(op);
        return;
    }
    if (self->at_start)
        take_samples(self, rows);
    /* A rescan is harmless, because members already seen are skipped. Rescans are limited because a
     * board whose first members keep leaving also looks as if its order had changed. */
    const bool again = order_changed && self->rescans++ < MAX_RESCANS;
    const bool last = !again && pat__equal(cursor, PAT__LIT("0"));
    if (last)
        self->rescans = 0;
    send_add(self, rows, last);
    self->source += last;
    if (self->source < self->sources.count)
        send_scan(self, cursor);
}

static bool name_staging(union_op *self) {
    unsigned char token[TOKEN_SIZE];
    char text[PAT__BASE64_LENGTH(TOKEN_SIZE)];
    pat__op *const op = &self->op;
    if (!pat__board_can_have_side_keys(&self->into))
        return pat__op_fail(op, PAT_EINVAL,
                            "the key has a brace that is not part of a hash tag, so no staging key "
                            "can share its slot; use another key");
    if (!pat__random(op, token, sizeof token))
        return false;
    self->staging =
        pat__op_copy(op, PAT__PARTS(PAT__LIT(":union-"), pat__base64(text, token, sizeof token)));
    return pat__op_ok(op);
}

static bool open_sources(union_op *self, const pat_weighted_board *sources, size_t count) {
    pat__op *const op = &self->op;
    if (!pat__boards_reserve(op, &self->sources, sources, count))
        return false;
    self->weights = pat__op_alloc(op, count * sizeof *self->weights);
    for (size_t i = 0; self->weights && i < count; i++) {
        if (!pat__check_score(op, "a weight", sources[i].weight) ||
            !pat__boards_add(op, &self->sources, sources[i].board))
            return false;
        self->weights[i] = sources[i].weight;
    }
    return self->weights != NULL;
}

static void release_sources(pat__op *op) {
    pat__boards_release(&((union_op *)op)->sources);
}

pat_op pat_leaderboard_union(const pat_leaderboard *into, const pat_weighted_board *sources,
                             size_t count, int64_t ttl_ms, int64_t *total) {
    static const pat__op_kind kind = {.name = "leaderboard_union",
                                      .handle = "into",
                                      .size = sizeof(union_op),
                                      .out_size = sizeof *total,
                                      .step = on_scanned,
                                      .end = release_sources};
    union_op *const self = pat__op_new(&kind, into, total);
    if (pat__op_ok(self) && pat__check_range(&self->op, "ttl_ms", ttl_ms, 0, PAT_MAX_DURATION_MS) &&
        pat__board_open(&self->op, into, &self->into) && open_sources(self, sources, count) &&
        name_staging(self)) {
        self->op.is_barrier = true; /* It reads the sources only in later steps. */
        self->ttl_ms = ttl_ms;
        send_scan(self, PAT__LIT("0"));
    }
    return pat__op_ready(self);
}
