#include "helpers.h"

pat_page page;

static pat_leaderboard *boards[64];
static size_t board_count;

const pat_leaderboard *make_board(pat_leaderboard_options options) {
    if (!options.name && !options.key)
        options.name = "best";
    EXPECT(board_count < COUNT_OF(boards));
    return boards[board_count++] = MUST_MAKE(pat_leaderboard_new, &options);
}

void free_boards(void) {
    pat_page_clear(&page);
    while (board_count > 0)
        pat_leaderboard_free(boards[--board_count]);
}

pat_standing submit(const pat_leaderboard *board, const char *member, double score,
                    pat_score_mode mode) {
    pat_standing standing;
    RUN_OK(db, leaderboard_submit(board, pat_cstr(member), score, mode, &standing));
    return standing;
}

pat_standing rank(const pat_leaderboard *board, const char *member) {
    pat_standing standing;
    RUN_OK(db, leaderboard_rank(board, pat_cstr(member), &standing));
    return standing;
}

void fill(const pat_leaderboard *board, const char *scores) {
    pat_op ops[32];
    size_t count = 0;
    for (const char *sign; (sign = strchr(scores, '=')) != NULL;) {
        char *end;
        const pat_str member = {scores, (size_t)(sign - scores)};
        ops[count++] =
            leaderboard_submit(board, member, strtod(sign + 1, &end), PAT_SCORE_SET, NULL);
        scores = end + (*end == ' ');
    }
    RUN_ALL_OK(db, ops, count);
}

pat_str describe_page(void) {
    const char *rows = "";
    for (size_t i = 0; i < page.count; i++)
        rows = text("%s%s%d:%s=%.17g", rows, i ? " " : "", (int)page.entries[i].rank,
                    page.entries[i].member.ptr, page.entries[i].score);
    return pat_cstr(rows);
}
