/* patterns-cli board */
#include "command.h"
#include "overview.h"

static row plain_row(const void *source, size_t index) {
    const pat_entry *entry = &((const pat_page *)source)->entries[index];
    return (row){{
        number_value("rank", entry->rank),
        text_value("member", entry->member),
        score_value("score", entry->score),
    }};
}

static row row_with_data(const void *source, size_t index) {
    row shown = plain_row(source, index);
    shown.cells[3] = text_value("data", ((const pat_page *)source)->entries[index].data);
    return shown;
}

static pat_leaderboard *open_board(const request *asked, pat_error *err) {
    const pat_period period = (pat_period)asked->number[OPT_PERIOD];
    const pat_leaderboard_options shape = {
        .name = asked->given & OPT(KEY) ? NULL : asked->operands[0],
        .key = asked->given & OPT(KEY) ? asked->operands[0] : NULL,
        .lowest_wins = asked->given & OPT(LOWEST_WINS),
        .ties = (pat_ties)asked->number[OPT_TIES],
        .ranking = (pat_ranking)asked->number[OPT_RANKING],
        .period = period,
        .zone = zone_of(asked->number[OPT_ZONE]),
        .keep_ms = period == PAT_ALL_TIME ? 0 : PAT_OFF, /* Show any period that still exists. */
        .pinned_ms = asked->given & OPT(AGO) ? unix_ms() - asked->number[OPT_AGO] : 0,
        .data_name = asked->text[OPT_DATA],
        .half_life_ms = asked->number[OPT_HALF_LIFE],
    };
    return pat_leaderboard_new(&shape, err);
}

static int show_board(pat_client *db, const request *asked) {
    const char *around = asked->text[OPT_AROUND];
    if (around && asked->given & OPT(OFFSET))
        return report_failure(EXIT_USAGE, "give either --around or --offset");
    if (asked->given & (OPT(AGO) | OPT(ZONE)) && asked->number[OPT_PERIOD] == PAT_ALL_TIME)
        return report_failure(EXIT_USAGE, "--ago and --zone need a --period");
    pat_error err;
    pat_leaderboard *board = open_board(asked, &err);
    if (!board)
        return report_error(&err);

    const size_t count = (size_t)asked->number[OPT_COUNT];
    pat_page page;
    int code =
        perform(db, around ? pat_leaderboard_around(board, pat_cstr(around), count, &page)
                           : pat_leaderboard_top(board, asked->number[OPT_OFFSET], count, &page));
    if (code == EXIT_DONE) {
        report_value(number_value("total", page.total));
        report_table("entries", asked->text[OPT_DATA] ? row_with_data : plain_row, &page,
                     page.count);
        if (page.total == 0 && !(asked->given & OPT(KEY)))
            report_stored_boards(db, asked->operands[0]);
        code = around && page.count == 0 ? EXIT_NO : EXIT_DONE;
    }
    pat_page_clear(&page);
    pat_leaderboard_free(board);
    return code;
}

const command board_command = {
    .topic = "board",
    .verb = "show",
    .operands = "NAME",
    .min_operands = 1,
    .max_operands = 1,
    .accepts = OPT(COUNT) | OPT(OFFSET) | OPT(AROUND) | OPT(DATA) | OPT(LOWEST_WINS) | OPT(TIES) |
               OPT(RANKING) | OPT(PERIOD) | OPT(ZONE) | OPT(AGO) | OPT(HALF_LIFE) | OPT(KEY),
    .summary = "Show a leaderboard as a table",
    .details = "Give the application's own options: with others it is another board. If that is\n"
               "empty, the boards that are stored under NAME are listed.\n"
               "Exits with 1 if the member of --around is not on it.",
    .run = show_board,
};
