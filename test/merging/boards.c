#include "family.h"

#include <float.h>
#include <inttypes.h>

/* The first five are one sorted set. */
static const pat_leaderboard_options variants[] = {
    {.name = "game"},
    {.key = "game:board"},
    {.name = "game", .ranking = PAT_RANK_COMPETITION},
    {.name = "game", .max_members = 4},
    {.name = "game", .data_name = "names"},
    {.name = "game", .lowest_wins = true},
    {.name = "game", .ranking = PAT_RANK_DENSE},
    {.name = "game", .period = PAT_DAILY},
    {.name = "game", .period = PAT_HOURLY, .lowest_wins = true, .max_members = 4},
    {.name = "game", .half_life_ms = HOUR_MS, .ranking = PAT_RANK_COMPETITION},
    {.name = "game", .ties = PAT_TIES_EARLIEST, .ranking = PAT_RANK_DENSE},
    {.key = "game:Z"},
    {.name = "game", .period = PAT_DAILY, .keep_ms = PAT_OFF},
    {.key_template = "game:<%F>", .period = PAT_DAILY},
    {.key_template = "game:<%F>", .period = PAT_DAILY, .keep_ms = DAY_MS},
    {.name = "timed-game", .ties = PAT_TIES_EARLIEST},
    {.name = "timed-game", .ties = PAT_TIES_LATEST, .max_members = 5}};

static pat_leaderboard *handles[COUNT_OF(variants)];

static void open_handles(void) {
    for (size_t i = 0; i < COUNT_OF(variants); i++) {
        pat_leaderboard_options options = variants[i];
        if (options.period != PAT_ALL_TIME || options.half_life_ms ||
            options.ranking == PAT_RANK_DENSE)
            options.clock = shared_clock();
        handles[i] = MUST_MAKE(pat_leaderboard_new, &options);
    }
}

static void close_handles(void) {
    for (size_t i = 0; i < COUNT_OF(handles); i++)
        pat_leaderboard_free(handles[i]);
}

static void fill(void) {
    RUN_OK(db, leaderboard_set_data(handles[4], S("ann"), S("Ann")));
}

static void as_standing(void *result, record *out) {
    const pat_standing *const it = result;
    note(out, "found %d, %" PRId64 " of %" PRId64 " with %.17g, %.17g%%", it->found, it->rank,
         it->total, it->score, it->percentile);
}

static void as_page(void *result, record *out) {
    pat_page *const it = result;
    note(out, "%" PRId64 " of %" PRId64 ":", it->matching, it->total);
    for (const pat_entry *row = it->entries; it->count > 0 && row < it->entries + it->count; row++)
        note(out, " %" PRId64 "/%" PRId64 " %s %.17g %s,", row->rank, row->rank_among,
             row->member.ptr, row->score, row->data.ptr ? row->data.ptr : "-");
    pat_page_clear(it);
}

static pat_op draw(rng *random, call *self) {
    static const double small[] = {1, 1, 2, 3, 5, 0, -2, 0.1, 0.7};
    static const double large[] = {DBL_MAX, -DBL_MAX, 0x1p53, 0x1p53 - 2, 1e-300};
    static const pat_score_mode modes[] = {PAT_SCORE_SET, PAT_SCORE_ADD, PAT_SCORE_BEST};
    const pat_leaderboard *const board =
        rng_chance(random, 40) ? handles[0] : PICK(random, handles);
    const pat_str member = any_member(random), friends[] = {member, S("bob"), S("nobody")};
    const double score = rng_chance(random, 12) ? PICK(random, large) : PICK(random, small);
    const pat_score_mode mode = PICK(random, modes);
    const int64_t kind = rng_between(random, 0, 59), offset = rng_chance(random, 20);
    if (kind == 0)
        return CALL(self, bool, as_nothing, leaderboard_clear(board));
    if (kind < 3)
        return CALL(self, bool, as_flag, leaderboard_remove(board, member, out));
    if (kind < 5)
        return CALL(self, pat_page, as_page, leaderboard_around(board, member, 3, out));
    if (kind < 6)
        return CALL(self, pat_page, as_page, leaderboard_between(board, 0, 4, offset, 3, out));
    if (kind < 7)
        return CALL(self, pat_page, as_page, leaderboard_friends(board, friends, 3, out));
    if (kind < 16)
        return CALL(self, pat_page, as_page, leaderboard_top(board, offset, 3, out));
    if (kind < 28)
        return CALL(self, pat_standing, as_standing, leaderboard_rank(board, member, out));
    if (kind < 38)
        return CALL(self, pat_standing, as_standing,
                    leaderboard_submit(board, member, score, mode, out));
    return CALL(self, bool, as_nothing, leaderboard_submit(board, member, score, mode, NULL));
}

static pat_op probe(size_t index, call *self) {
    if (index == COUNT_OF(handles))
        return (pat_op){0};
    return CALL(self, pat_page, as_page, leaderboard_top(handles[index], 0, 10, out));
}

const family boards = {"boards", open_handles, close_handles, fill, draw, probe};
