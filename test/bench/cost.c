/* Usage: cost RESULTS.tsv PROFILE_DIRECTORY [GROUP[/ROW][@DEPTH]...]
 *
 * Fails on an error or a wrong result. A missed floor is reported and is not a failure, because the
 * floors are for one build of one server. */
#include "cost.h"
#include "callgrind.h"
#include "harness.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

enum { ALONE = 1, LOADED = 256, MAX_SELECTIONS = 64 };

/* Each count spans several cycles of the Lua collector, which the server steps every 50 calls. */
static const struct {
    size_t in_flight, operations;
} depths[] = {{ALONE, 300}, {16, 800}, {LOADED, 2048}};

/* One word of BENCH. NULL and 0 select all. */
typedef struct {
    const char *word, *group, *row;
    size_t depth;
    bool matched;
} selection;

static selection selections[MAX_SELECTIONS];
static size_t selection_count;
static const char *current_group;
static FILE *tsv;
static unsigned floors, misses;

static selection parse_selection(const char *word) {
    const size_t group_length = strcspn(word, "/@");
    const char *const row = word + group_length, *const depth = strchr(word, '@');
    selection parsed = {.word = word, .depth = depth ? strtoul(depth + 1, NULL, 10) : 0};
    if (group_length > 0)
        parsed.group = bench_find_group(text("%.*s", (int)group_length, word))->name;
    if (*row == '/')
        parsed.row = text("%.*s", (int)strcspn(row + 1, "@"), row + 1);
    return parsed;
}

static bool allows(const char *wanted, const char *name) {
    return !wanted || strcmp(wanted, name) == 0;
}

static bool group_is_selected(const char *group) {
    for (size_t i = 0; i < selection_count; i++)
        if (allows(selections[i].group, group))
            return true;
    return selection_count == 0;
}

/* Whether BENCH selects this row of the current group at this depth. Notes which words do. */
static bool select_count(const char *row, size_t depth) {
    bool selected = selection_count == 0;
    for (selection *each = selections; each < selections + selection_count; each++)
        if (allows(each->group, current_group) && allows(each->row, row) &&
            (each->depth == 0 || each->depth == depth))
            selected = each->matched = true;
    return selected;
}

static double count_side(const bench_cost_row *row, bench_side side, size_t operations) {
    if (row->reset)
        row->reset();
    return callgrind_count(&side, BENCH_SUBJECTS, operations,
                           text("%s.%s.%zu.%s", current_group, row->name, side.width, side.label));
}

static void report(const bench_cost_row *row, size_t depth, double by_hand, double ours) {
    const double ratio = by_hand / ours;
    const double floor = depth == ALONE    ? row->floor_alone
                         : depth == LOADED ? row->floor_loaded
                                           : 0;
    const char *verdict = floor == 0 ? "" : ratio >= floor ? "met" : "MISSED";
    floors += floor != 0;
    misses += ratio < floor;
    printf("%-36s %9zu %9.0f %9.0f %7.2f", text("%s/%s", current_group, row->name), depth, by_hand,
           ours, ratio);
    if (floor != 0)
        printf(" %6g %s", floor, verdict);
    putchar('\n');
    fprintf(tsv, "%s\t%s\t%s\t%zu\t%.0f\t%.0f\t%.3f\t%g\t%s\n", current_group, row->name,
            row->title, depth, by_hand, ours, ratio, floor, verdict);
}

void bench_cost(bench_cost_row row) {
    const bench_case *work = &row.work;
    for (size_t i = 0; i < COUNT_OF(depths); i++) {
        const size_t depth = depths[i].in_flight, operations = depths[i].operations;
        if (!select_count(row.name, depth))
            continue;
        const double by_hand =
            count_side(&row, bench_pipelined(depth, work->by_hand, work->arg), operations);
        const double ours =
            count_side(&row, bench_on_loop(depth, work->library, work->arg), operations);
        report(&row, depth, by_hand, ours);
    }
}

static void run_groups(const char *profiles, bool on_cluster) {
    for (const bench_group *group = bench_groups(); group; group = group->next) {
        if (group->on_cluster != on_cluster || !group_is_selected(group->name))
            continue;
        if (!bench_server())
            callgrind_start(profiles, on_cluster);
        current_group = group->name;
        bench_run_group(group);
    }
    if (bench_server())
        callgrind_stop();
}

int main(int argc, char **argv) {
    if (argc < 3 || argv[2][0] != '/' || argc - 3 > MAX_SELECTIONS)
        fatal("usage: cost RESULTS.tsv /PROFILE/DIRECTORY [GROUP[/ROW][@DEPTH]...]");
    for (int i = 3; i < argc; i++)
        selections[selection_count++] = parse_selection(argv[i]);
    tsv = fopen(argv[1], "we");
    if (!tsv)
        fatal("cannot write %s: %s", argv[1], strerror(errno));

    bench_init();
    fputs("group\trow\ttitle\tin_flight\tby_hand\tours\tratio\tfloor\tverdict\n", tsv);
    printf("%-36s %9s %9s %9s %7s %6s\n", "server instructions an operation", "in flight",
           "by hand", "ours", "ratio", "floor");
    run_groups(argv[2], false);
    run_groups(argv[2], true);

    if (ferror(tsv) || fclose(tsv) != 0)
        fatal("cannot write the results: %s", strerror(errno));
    for (size_t i = 0; i < selection_count; i++)
        if (!selections[i].matched)
            fatal("\"%s\" selects no row; the depths are 1, 16 and 256", selections[i].word);
    printf("%u of %u floors met.\n", floors - misses, floors);
    return EXIT_SUCCESS;
}
