/* Keeps a weekly board on which the first to reach a score stays ahead, and prints its top. */
#include <inttypes.h>
#include <patterns.h>
#include <stdio.h>
#include <stdlib.h>

int main(void) {
    const pat_client_options server = {.url = getenv("REDIS_URL")};
    const pat_leaderboard_options options = {.name = "example:points",
                                             .period = PAT_WEEKLY,
                                             .ties = PAT_TIES_EARLIEST,
                                             .data_name = "example:players"};
    pat_error err;
    pat_client *db = pat_client_new(&server, &err);
    pat_leaderboard *weekly = db ? pat_leaderboard_new(&options, &err) : NULL;

    pat_page top = {0};
    pat_standing mine;
    pat_op ops[] = {
        pat_leaderboard_set_data(weekly, pat_cstr("7"), pat_cstr("Red team")),
        pat_leaderboard_submit(weekly, pat_cstr("7"), 120, PAT_SCORE_BEST, NULL),
        pat_leaderboard_submit(weekly, pat_cstr("8"), 150.5, PAT_SCORE_BEST, NULL),
        pat_leaderboard_submit(weekly, pat_cstr("9"), 120, PAT_SCORE_BEST, &mine),
        pat_leaderboard_top(weekly, 0, 10, &top),
    };
    const pat_status status = pat_run_all(db, ops, sizeof ops / sizeof *ops, NULL);
    if (status == PAT_OK) {
        for (const pat_entry *row = top.entries; row < top.entries + top.count; row++)
            printf("%" PRId64 ". %-10s %g\n", row->rank,
                   row->data.ptr ? row->data.ptr : row->member.ptr, row->score);
        printf("9 is ranked %" PRId64 " of %" PRId64 "\n", mine.rank, mine.total);
    } else {
        fprintf(stderr, "%s\n", weekly ? pat_status_name(status) : err.message);
    }

    pat_page_clear(&top);
    pat_leaderboard_free(weekly);
    pat_client_free(db);
    return status == PAT_OK ? EXIT_SUCCESS : EXIT_FAILURE;
}
