/* test - the one header that a file of tests includes.
 *
 * All C files of test/<topic>/ form one program, and tests register themselves:
 *
 *     #include "support/test.h"
 *
 *     DEPLOYMENT_FIXTURE(NULL, NULL)
 *
 *     TEST(a_server_answers) {
 *         RUN_OK(db, pat_ping());
 *     }
 *
 * Each test runs in a process of its own. CK_RUN_SUITE=<file, without .c> or CK_RUN_CASE=<test>
 * runs only that, CK_VERBOSITY=verbose lists what passed, and CK_FORK=no suits a debugger. */
#ifndef SUPPORT_TEST_H
#define SUPPORT_TEST_H

#include "expect.h"
#include "fake_clock.h"
#include "fixture.h"
#include "proxy.h"
#include "rng.h"
#include "thread_group.h"

#include <check.h>
#include <patterns.h>
#include <stdio.h>
#include <stdlib.h>

typedef struct test_entry {
    size_t rows;   /* Runs this many times, with row from 0 up, each reported on its own. */
    bool threaded; /* Uses the library from several threads: `make check-threads` runs it. */
    int timeout_s; /* Default 60. */
    TTest test;
    struct test_entry *next;
} test_entry;

/* Defines a test. Options follow its name: TEST(bad_urls, .rows = COUNT_OF(urls)) { urls[row] } */
#define TEST(...) DEFINE_TEST(__VA_ARGS__, .next = NULL)

#define DEFINE_TEST(name, ...)                                                              \
    static void name(int row);                                                              \
    __attribute__((constructor)) static void register_##name(void) {                        \
        static test_entry entry = {.test = {#name, name, __FILE__, __LINE__}, __VA_ARGS__}; \
        test_register(&entry);                                                              \
    }                                                                                       \
    static void name(int row __attribute__((unused)))

typedef struct fixture_entry {
    const char *file;
    bool deployment;
    const char *topology;
    void (*setup)(void);
    void (*teardown)(void);
    struct fixture_entry *next;
} fixture_entry;

/* Runs setup before and teardown after each test of this file. Either may be NULL. */
#define FIXTURE(setup, teardown) DEFINE_FIXTURE(false, NULL, setup, teardown)

/* The same, inside the fixture of fixture.h: db is ready before setup and until after teardown. */
#define DEPLOYMENT_FIXTURE(setup, teardown) DEFINE_FIXTURE(true, NULL, setup, teardown)

/* The same on the named topology, for a suite that is about it. All its files must agree. */
#define TOPOLOGY_FIXTURE(topology, setup, teardown) DEFINE_FIXTURE(true, topology, setup, teardown)

#define DEFINE_FIXTURE(deployment, topology, setup, teardown)                                 \
    __attribute__((constructor)) static void register_fixture(void) {                         \
        static fixture_entry entry = {__FILE__, deployment, topology, setup, teardown, NULL}; \
        fixture_register(&entry);                                                             \
    }

/* For a slow suite: this many processes share its tests. Each has its own deployment, and prints a
 * report. */
#define TESTS_AT_ONCE(count)                                           \
    __attribute__((constructor)) static void set_tests_at_once(void) { \
        tests_at_once = (count);                                       \
    }

extern int tests_at_once;

/* Leaves the test, and says so, when this machine or server cannot run it. */
#define SKIP_UNLESS(condition)                                                        \
    do {                                                                              \
        if (!(condition)) {                                                           \
            (void)fprintf(stderr, "skipped %s: it needs %s\n", __func__, #condition); \
            return;                                                                   \
        }                                                                             \
    } while (0)

void test_register(test_entry *entry);
void fixture_register(fixture_entry *entry);

#endif
