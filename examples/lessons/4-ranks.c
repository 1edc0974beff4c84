/* A leaderboard, then the same questions put to Redis and to SQLite: 4-ranks [MEMBERS] */
#include "lesson.h"

#include <sqlite3.h>
#include <time.h>

enum { SMALL = 10000, LARGE = 1000000, BATCH = 1000, TOP = 10, REPEATS = 21 };

typedef struct {
    char member[24];
    int64_t score;
} player;

typedef struct {
    player top[TOP];
    int64_t rank;
} answers;

static pat_leaderboard *board;
static sqlite3 *sql;
static sqlite3_stmt *insert, *select_top, *select_rank;

/* Scores are scattered and distinct, since the modulus is a prime above any number of members. */
static player player_number(int number) {
    player made_up = {.score = number * INT64_C(1103515245) % INT32_MAX};
    snprintf(made_up.member, sizeof made_up.member, "player%d", number);
    return made_up;
}

static void sql_expect(int result, int expected) {
    if (result != expected)
        claim(false, sqlite3_errmsg(sql));
}

static sqlite3_stmt *prepare(const char *text) {
    sqlite3_stmt *statement;
    sql_expect(sqlite3_prepare_v2(sql, text, -1, &statement, NULL), SQLITE_OK);
    return statement;
}

static void open_sqlite(void) {
    sql_expect(sqlite3_open(":memory:", &sql), SQLITE_OK);
    sql_expect(sqlite3_exec(sql,
                            "CREATE TABLE scores(member TEXT PRIMARY KEY, score INT) WITHOUT ROWID;"
                            "CREATE INDEX by_score ON scores(score); BEGIN",
                            NULL, NULL, NULL),
               SQLITE_OK);
    insert = prepare("INSERT INTO scores VALUES (?, ?)");
    select_top = prepare("SELECT member, score FROM scores ORDER BY score DESC LIMIT 10");
    select_rank = prepare("SELECT 1 + count(*) FROM scores"
                          " WHERE score > (SELECT score FROM scores WHERE member = ?)");
}

static void add_to_both(int from, int to) {
    while (from < to) {
        pat_op batch[BATCH];
        size_t count = 0;
        for (; count < BATCH && from < to; count++, from++) {
            const player next = player_number(from);
            batch[count] = pat_leaderboard_submit(board, pat_cstr(next.member), (double)next.score,
                                                  PAT_SCORE_SET, NULL);
            sqlite3_bind_text(insert, 1, next.member, -1, SQLITE_STATIC);
            sqlite3_bind_int64(insert, 2, next.score);
            sql_expect(sqlite3_step(insert), SQLITE_DONE);
            sqlite3_reset(insert);
        }
        if (pat_run_all(db, batch, count, NULL) != PAT_OK)
            claim(false, "the board was filled");
    }
}

/* Its score is about halfway down, at any size. */
static const char *const MIDDLING = "player1";

static void redis_top(answers *out) {
    pat_page page;
    run(pat_leaderboard_top(board, 0, TOP, &page));
    for (size_t i = 0; i < page.count; i++) {
        snprintf(out->top[i].member, sizeof out->top[i].member, "%s", page.entries[i].member.ptr);
        out->top[i].score = (int64_t)page.entries[i].score;
    }
    pat_page_clear(&page);
}

static void sqlite_top(answers *out) {
    for (player *row = out->top; sqlite3_step(select_top) == SQLITE_ROW; row++) {
        snprintf(row->member, sizeof row->member, "%s", sqlite3_column_text(select_top, 0));
        row->score = sqlite3_column_int64(select_top, 1);
    }
    sql_expect(sqlite3_reset(select_top), SQLITE_OK);
}

static void redis_rank(answers *out) {
    pat_standing standing;
    run(pat_leaderboard_rank(board, pat_cstr(MIDDLING), &standing));
    out->rank = standing.rank;
}

static void sqlite_rank(answers *out) {
    sqlite3_bind_text(select_rank, 1, MIDDLING, -1, SQLITE_STATIC);
    sql_expect(sqlite3_step(select_rank), SQLITE_ROW);
    out->rank = sqlite3_column_int64(select_rank, 0);
    sqlite3_reset(select_rank);
}

static int by_value(const void *a, const void *b) {
    const double left = *(const double *)a, right = *(const double *)b;
    return (left > right) - (left < right);
}

static double median_us(void (*ask)(answers *), answers *out) {
    double us[REPEATS];
    for (int i = 0; i < REPEATS; i++) {
        struct timespec start, end;
        clock_gettime(CLOCK_MONOTONIC, &start);
        ask(out);
        clock_gettime(CLOCK_MONOTONIC, &end);
        us[i] =
            (double)(end.tv_sec - start.tv_sec) * 1e6 + (double)(end.tv_nsec - start.tv_nsec) / 1e3;
    }
    qsort(us, REPEATS, sizeof *us, by_value);
    return us[REPEATS / 2];
}

static void compare(int members) {
    answers redis = {0}, sqlite = {0};
    printf("%d members, median of %d:\n  %-12s %12s %12s\n", members, REPEATS, "", "Redis",
           "SQLite");
    printf("  %-12s %9.1f us", "top 10", median_us(redis_top, &redis));
    printf(" %9.1f us\n", median_us(sqlite_top, &sqlite));
    printf("  %-12s %9.1f us", "one rank", median_us(redis_rank, &redis));
    printf(" %9.1f us   (rank %" PRId64 ")\n", median_us(sqlite_rank, &sqlite), redis.rank);

    bool agree = redis.rank == sqlite.rank && redis.top[TOP - 1].score > 0;
    for (int i = 0; i < TOP; i++)
        agree = agree && redis.top[i].score == sqlite.top[i].score &&
                strcmp(redis.top[i].member, sqlite.top[i].member) == 0;
    claim(agree, "both give the same top 10 and the same rank");
}

static void play_a_small_game(void) {
    static const player players[] = {{"ada", 300}, {"bob", 250}, {"cy", 200}, {"dee", 150}};
    for (size_t i = 0; i < sizeof players / sizeof *players; i++)
        run(pat_leaderboard_submit(board, pat_cstr(players[i].member), (double)players[i].score,
                                   PAT_SCORE_SET, NULL));

    puts("Four players have a score. The top 3:");
    pat_page top;
    run(pat_leaderboard_top(board, 0, 3, &top));
    for (const pat_entry *row = top.entries; row < top.entries + top.count; row++)
        printf("  %" PRId64 ". %-4s %g\n", row->rank, row->member.ptr, row->score);
    claim(top.count == 3 && strcmp(top.entries[0].member.ptr, "ada") == 0, "Ada leads");
    pat_page_clear(&top);

    pat_standing dee;
    run(pat_leaderboard_rank(board, pat_cstr("dee"), &dee));
    claim(dee.rank == 4, "Dee is fourth, with 150");
    run(pat_leaderboard_submit(board, pat_cstr("dee"), 125, PAT_SCORE_ADD, &dee));
    claim(dee.rank == 2 && dee.score == 275, "125 more make her second, as the same call tells");
    run(pat_leaderboard_clear(board));
}

int main(int argc, char **argv) {
    const long large = argc > 1 ? strtol(argv[1], NULL, 10) : LARGE;
    if (large <= SMALL || large >= INT32_MAX) {
        fprintf(stderr, "usage: %s [MEMBERS], with more than %d\n", argv[0], SMALL);
        return EXIT_FAILURE;
    }
    lesson_begin("Lesson 4: a sorted set knows a rank; an index has to count");
    board = made(pat_leaderboard_new(&(pat_leaderboard_options){.name = "lesson"}, &err));
    play_a_small_game();

    printf("Now beside SQLite %s: in this process, in memory, with an index on the score and\n"
           "prepared statements. Each of Redis's times includes a round trip.\n",
           sqlite3_libversion());
    open_sqlite();
    add_to_both(0, SMALL);
    compare(SMALL);
    add_to_both(SMALL, (int)large);
    compare((int)large);

    sqlite3_finalize(insert);
    sqlite3_finalize(select_top);
    sqlite3_finalize(select_rank);
    sqlite3_close(sql);
    pat_leaderboard_free(board);
    return lesson_end(
        "For the top 10 an index is enough, and needs no round trip. For a rank it visits\n"
        "every better row, while a sorted set adds up the lengths of log N links.");
}
