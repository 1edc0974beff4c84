/* Random operations on every combination of options, against a sorted array. */
#include "helpers.h"

#include <math.h>

enum { MEMBERS = 24, STEPS = 70, CAP = 9, REGIONS = 3, COMBINATIONS = 2 * 3 * 3 * 2 * 2 };

typedef struct {
    int member;
    double score;
    int64_t arrived;
} model_row;

static pat_leaderboard_options options;
static model_row rows[MEMBERS + 1];
static size_t total;
static int64_t arrivals;
static rng random_source;
static fake_clock time_now;

DEPLOYMENT_FIXTURE(NULL, free_boards)

/* Names with zero and high bytes, some being the start of others, and one empty. */
static pat_str name_of(int member) {
    static const char letters[] = {'\0', '{', 'a', '\xff'};
    static char names[MEMBERS][8];
    size_t length = 0;
    for (int rest = member; rest > 0; rest = (rest - 1) / 4)
        names[member][length++] = letters[(rest - 1) % 4];
    return (pat_str){names[member], length};
}

static int compare_rows(const void *left, const void *right) {
    const model_row *a = left, *b = right;
    const int direction = options.lowest_wins ? 1 : -1;
    if (a->score != b->score)
        return a->score < b->score ? -direction : direction;
    if (options.ties != PAT_TIES_BY_MEMBER)
        return (a->arrived < b->arrived) == (options.ties == PAT_TIES_EARLIEST) ? -1 : 1;
    const pat_str x = name_of(a->member), y = name_of(b->member);
    const int bytes = memcmp(x.ptr, y.ptr, x.len < y.len ? x.len : y.len);
    return (bytes ? bytes < 0 : x.len < y.len) ? -direction : direction;
}

static size_t position_of(int member) {
    size_t at = 0;
    while (at < total && rows[at].member != member)
        at++;
    return at;
}

static int64_t rank_in(const model_row *list, size_t at) {
    int64_t result = 1;
    for (size_t i = 1; i <= at; i++)
        if (options.ranking == PAT_RANK_ORDINAL || list[i].score != list[i - 1].score)
            result = options.ranking == PAT_RANK_DENSE ? result + 1 : (int64_t)i + 1;
    return result;
}

static void model_submit(int member, double score, pat_score_mode mode) {
    const size_t at = position_of(member);
    if (at < total) {
        const double old = rows[at].score;
        score += mode == PAT_SCORE_ADD ? old : 0;
        if (score == old || (mode == PAT_SCORE_BEST && (score > old) == options.lowest_wins))
            return;
    }
    rows[at] = (model_row){member, score, ++arrivals};
    total += at == total;
    qsort(rows, total, sizeof *rows, compare_rows);
    if (options.max_members && total > CAP)
        total = CAP;
}

static void expect_standing(pat_standing standing, int member) {
    const size_t at = position_of(member);
    EXPECT_INT(standing.total, total);
    EXPECT_INT(standing.found, at < total);
    EXPECT_INT(standing.rank, at < total ? rank_in(rows, at) : 0);
    EXPECT_DOUBLE(standing.score, at < total ? rows[at].score : 0);
}

static void expect_entry(const pat_entry *entry, size_t at) {
    EXPECT_STR(entry->member, name_of(rows[at].member));
    EXPECT_DOUBLE(entry->score, rows[at].score);
    EXPECT_INT(entry->rank, rank_in(rows, at));
}

/* Runs op, whose page must be up to count of the rows from first to before past. */
static void expect_page(pat_op op, size_t first, size_t past, size_t count) {
    const size_t available = past > first ? past - first : 0;
    RUN_OK(db, op);
    EXPECT_INT(page.total, total);
    EXPECT_INT(page.count, available < count ? available : count);
    for (size_t i = 0; i < page.count; i++)
        expect_entry(&page.entries[i], first + i);
}

static int pick(int low, int high) {
    return (int)rng_between(&random_source, low, high);
}

static void check_range(const pat_leaderboard *board, size_t offset, size_t count) {
    const double min = pick(0, 4) ? pick(-3, 1) / 2.0 : -INFINITY, max = pick(1, 4) / 2.0;
    size_t first = 0, matching = 0;
    for (size_t i = 0; i < total; i++) {
        first += options.lowest_wins ? rows[i].score < min : rows[i].score > max;
        matching += rows[i].score >= min && rows[i].score <= max;
    }
    expect_page(leaderboard_between(board, min, max, (int64_t)offset, count, &page), first + offset,
                first + matching, count);
    EXPECT_INT(page.matching, matching);
}

static void check_friends(const pat_leaderboard *board, size_t count) {
    pat_str names[8];
    bool asked[MEMBERS] = {false};
    model_row among[MEMBERS];
    size_t found = 0;
    for (size_t i = 0; i < count; i++) {
        const int member = pick(0, MEMBERS - 1);
        asked[member] = true;
        names[i] = name_of(member);
    }
    RUN_OK(db, leaderboard_friends(board, names, count, &page));
    for (size_t at = 0; at < total; at++) {
        if (!asked[rows[at].member])
            continue;
        EXPECT(found < page.count);
        among[found] = rows[at];
        expect_entry(&page.entries[found], at);
        EXPECT_INT(page.entries[found].rank_among, rank_in(among, found));
        found++;
    }
    EXPECT_INT(page.count, found);
}

static void check_a_read(const pat_leaderboard *board, int member) {
    const size_t offset = (size_t)pick(0, 6), count = (size_t)pick(0, 8), at = position_of(member);
    const size_t reach = count ? (count - 1) / 2 : 0,
                 last_start = total > count ? total - count : 0;
    const size_t centred = at > reach ? at - reach : 0;
    pat_page_clear(&page);
    switch (pick(0, 3)) {
    case 0:
        expect_page(leaderboard_top(board, (int64_t)offset, count, &page), offset, total, count);
        break;
    case 1:
        expect_page(leaderboard_around(board, name_of(member), count, &page),
                    centred < last_start ? centred : last_start, at < total ? total : 0, count);
        break;
    case 2:
        check_range(board, offset, count);
        break;
    default:
        check_friends(board, count);
    }
}

static void choose_options(int row) {
    random_source = rng_new((uint64_t)row);
    options = (pat_leaderboard_options){.lowest_wins = row % 2,
                                        .ties = (pat_ties)(row / 2 % 3),
                                        .ranking = (pat_ranking)(row / 6 % 3),
                                        .max_members = row / 18 % 2 ? CAP : 0,
                                        .period = (pat_period)pick(PAT_ALL_TIME, PAT_MONTHLY),
                                        .data_name = pick(0, 1) ? "names" : NULL,
                                        .half_life_ms = row / 36 ? DAY_MS : 0,
                                        .clock = fake_clock_start(&time_now, NEW_YEAR_MS)};
}

/* A few at a time, so that some are fused. Boards that decay get no adds: their sums are rounded.
 */
static void check_submits(const pat_leaderboard *board) {
    struct {
        int member;
        double score;
        pat_score_mode mode;
    } asked[3];
    pat_standing standings[3];
    pat_op ops[3];
    const size_t count = (size_t)pick(1, 3);
    for (size_t i = 0; i < count; i++) {
        asked[i].member = pick(0, MEMBERS - 1);
        asked[i].score = pick(-3, 3) / 2.0;
        asked[i].mode = (pat_score_mode)(options.half_life_ms ? 2 * pick(0, 1) : pick(0, 2));
        ops[i] = leaderboard_submit(board, name_of(asked[i].member), asked[i].score, asked[i].mode,
                                    &standings[i]);
    }
    RUN_ALL_OK(db, ops, count);
    for (size_t i = 0; i < count; i++) {
        model_submit(asked[i].member, asked[i].score, asked[i].mode);
        expect_standing(standings[i], asked[i].member);
    }
}

TEST(a_board_agrees_with_a_sorted_array, .rows = COMBINATIONS) {
    choose_options(row);
    const pat_leaderboard *board = make_board(options);
    for (int step = 0; step < STEPS; step++) {
        const int member = pick(0, MEMBERS - 1);
        check_submits(board);
        if (pick(0, 2) == 0) {
            const size_t at = position_of(member);
            bool found;
            RUN_OK(db, leaderboard_remove(board, name_of(member), &found));
            EXPECT_INT(found, at < total);
            if (found)
                memmove(rows + at, rows + at + 1, (--total - at) * sizeof *rows);
        }
        pat_standing standing;
        RUN_OK(db, leaderboard_rank(board, name_of(member), &standing));
        expect_standing(standing, member);
        check_a_read(board, member);
    }
    for (int member = 0; member < MEMBERS; member++)
        RUN_OK(db, leaderboard_remove(board, name_of(member), NULL));
    EXPECT_INT(db_keys("").count, 0);
}

TEST(merged_boards_agree_with_one_sorted_array, .rows = 2 * 3 * 3) {
    const pat_leaderboard *regions[REGIONS];
    choose_options(row);
    for (int i = 0; i < REGIONS; i++) {
        options.name = text("region%d", i);
        regions[i] = make_board(options);
    }
    for (int step = 0; step < STEPS; step++, time_now.now_ms++) {
        const int member = pick(0, MEMBERS - 1), other = pick(0, MEMBERS - 1);
        const double score = pick(0, 2);
        const size_t count = (size_t)pick(0, MEMBERS);
        RUN_OK(db, leaderboard_submit(regions[member % REGIONS], name_of(member), score,
                                      PAT_SCORE_SET, NULL));
        model_submit(member, score, PAT_SCORE_SET);
        pat_page_clear(&page);
        expect_page(leaderboard_merged_top(regions, REGIONS, count, &page), 0, total, count);
        if (options.ranking != PAT_RANK_DENSE) {
            pat_standing standing;
            RUN_OK(db, leaderboard_merged_rank(regions, REGIONS, name_of(other), &standing));
            expect_standing(standing, other);
        }
    }
}
