/* The main() of every suite. A file is a Check suite, and each of its tests a case. */
#include "test.h"

#include <errno.h>
#include <sys/wait.h>
#include <unistd.h>

enum { DEFAULT_TIMEOUT_S = 60 };

static test_entry *tests;
static fixture_entry *fixtures;
int tests_at_once = 1;

static bool precedes(const TTest *a, const TTest *b) {
    int order = strcmp(a->file, b->file);
    return order ? order < 0 : a->line < b->line;
}

/* Constructors run in no promised order, so the list is sorted by file and line. */
void test_register(test_entry *entry) {
    test_entry **at = &tests;
    while (*at && precedes(&(*at)->test, &entry->test))
        at = &(*at)->next;
    entry->next = *at;
    *at = entry;
}

void fixture_register(fixture_entry *entry) {
    entry->next = fixtures;
    fixtures = entry;
}

static void fail_test(const char *message) {
    ck_abort_msg("%s", message);
}

static void enter_test(void) {
    fatal_hook = fail_test;
}

static void leave_test(void) {
    fatal_hook = NULL;
}

static fixture_entry fixture_of(const test_entry *entry) {
    for (const fixture_entry *f = fixtures; f; f = f->next)
        if (strcmp(f->file, entry->test.file) == 0)
            return *f;
    return (fixture_entry){0};
}

/* Tests that start their own servers would only repeat themselves on another topology. */
static bool is_wanted(const test_entry *entry) {
    const fixture_entry fixture = fixture_of(entry);
    return (fixture.deployment && !fixture.topology) || strcmp(fixture_topology(), "single") == 0;
}

/* number counts the rows of all tests, which are dealt out in turn. */
static TCase *make_case(const test_entry *entry, int share, int *number) {
    TCase *tcase = tcase_create(entry->test.name);
    tcase_set_timeout(tcase, entry->timeout_s ? entry->timeout_s : DEFAULT_TIMEOUT_S);
    if (entry->threaded)
        tcase_set_tags(tcase, "threaded");

    fixture_entry fixture = fixture_of(entry);
    tcase_add_checked_fixture(tcase, enter_test, leave_test);
    if (fixture.topology)
        fixture_choose(fixture.topology);
    if (fixture.deployment) {
        tcase_add_unchecked_fixture(tcase, fixture_start, NULL);
        tcase_add_checked_fixture(tcase, fixture_setup, fixture_teardown);
    }
    tcase_add_checked_fixture(tcase, fixture.setup, fixture.teardown);
    for (int row = 0; row < (entry->rows ? (int)entry->rows : 1); row++)
        if ((*number)++ % tests_at_once == share)
            tcase_add_loop_test(tcase, &entry->test, row, row + 1);
    return tcase;
}

static Suite *make_suite(const char *file) {
    const char *slash = strrchr(file, '/');
    const char *name = slash ? slash + 1 : file;
    return suite_create(text("%.*s", (int)strcspn(name, "."), name));
}

static int run_share(int share) {
    const char *scratch = temp_dir();
    if (setenv("TMPDIR", scratch, 1) != 0)
        fatal("cannot set TMPDIR: %s", strerror(errno));

    SRunner *runner = srunner_create(NULL);
    Suite *suite = NULL;
    const char *file = NULL;
    int number = 0;
    for (const test_entry *entry = tests; entry; entry = entry->next) {
        if (!is_wanted(entry))
            continue;
        if (!file || strcmp(file, entry->test.file) != 0) {
            file = entry->test.file;
            suite = make_suite(file);
            srunner_add_suite(runner, suite);
        }
        suite_add_tcase(suite, make_case(entry, share, &number));
    }

    if (suite)
        srunner_run_all(runner, CK_ENV);
    int failed = srunner_ntests_failed(runner);
    srunner_free(runner);
    fixture_stop();
    remove_tree(scratch);
    return failed ? EXIT_FAILURE : EXIT_SUCCESS;
}

int main(void) {
    const char *forks = getenv("CK_FORK");
    if (forks && strcmp(forks, "no") == 0)
        tests_at_once = 1;
    for (int share = 1; share < tests_at_once; share++) {
        const pid_t child = fork();
        if (child < 0)
            fatal("cannot fork: %s", strerror(errno));
        if (child == 0)
            return run_share(share);
    }
    bool failed = run_share(0) != EXIT_SUCCESS;
    for (int share = 1, status; share < tests_at_once; share++)
        failed |= wait(&status) < 0 || status != 0;
    return failed ? EXIT_FAILURE : EXIT_SUCCESS;
}
