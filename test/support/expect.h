/* expect - assertions that know the library's types, and print its message when they fail.
 *
 * Check's own assertions write to a file each time they pass. These do not, so they also suit long
 * loops and threads. Each evaluates its arguments once. */
#ifndef SUPPORT_EXPECT_H
#define SUPPORT_EXPECT_H

#include <patterns/client.h>

/* A string literal as a pat_str, zero bytes included. */
#define S(literal) ((pat_str){"" literal, sizeof(literal) - 1})

typedef struct {
    const char *file;
    int line;
    const char *code;
} source_place;

#define PLACE(code) ((source_place){__FILE__, __LINE__, code})

/* Runs op on a pat_client. RUN_FAILS yields the pat_error, for a look at its message. */
#define RUN_OK(client, op) ((void)expect_run(PLACE(#op), client, op, PAT_OK))
#define RUN_FAILS(client, op, status) expect_run(PLACE(#op), client, op, status)

/* Runs an array of operations as one pipeline, all of which must succeed. */
#define RUN_ALL_OK(client, ops, count) expect_run_all(PLACE(#ops), client, ops, count)

/* err, a pat_error, has this status and a message of the form that core.h promises. */
#define EXPECT_OUTCOME(err, status) expect_outcome(PLACE(#err), err, status)

/* The message of err, a pat_error, holds these words, or does not. */
#define EXPECT_MENTIONS(err, words) expect_mention(PLACE(#err), err, words, true)
#define EXPECT_HIDES(err, words) expect_mention(PLACE(#err), err, words, false)

/* Yields constructor(options, &err), such as pat_ratelimit_new(), which must succeed. */
#define MUST_MAKE(constructor, ...)                                       \
    __extension__({                                                       \
        pat_error made_err = {0};                                         \
        __auto_type made = constructor(__VA_ARGS__, &made_err);           \
        expect_made(PLACE(#constructor), made != NULL, made_err, PAT_OK); \
        made;                                                             \
    })

/* The constructor must return NULL with PAT_EINVAL. Yields the pat_error. */
#define MUST_REFUSE(constructor, ...)                                         \
    __extension__({                                                           \
        pat_error made_err = {0};                                             \
        const void *made = constructor(__VA_ARGS__, &made_err);               \
        expect_made(PLACE(#constructor), made != NULL, made_err, PAT_EINVAL); \
        made_err;                                                             \
    })

#define EXPECT(condition) ((condition) ? (void)0 : expect_failed(PLACE(#condition), "is false"))
#define EXPECT_STATUS(actual, status) expect_status(PLACE(#actual), actual, status)
#define EXPECT_INT(actual, wanted) expect_int(PLACE(#actual), (int64_t)(actual), (int64_t)(wanted))
#define EXPECT_BETWEEN(actual, low, high) \
    expect_between(PLACE(#actual), (int64_t)(actual), (int64_t)(low), (int64_t)(high))

/* Exactly equal doubles. */
#define EXPECT_DOUBLE(actual, wanted) expect_double(PLACE(#actual), actual, wanted)

/* Equal pat_strs, of which the first, being a result, is also terminated. */
#define EXPECT_STR(actual, wanted) expect_str(PLACE(#actual), actual, wanted)

/* Every byte of a result is zero. */
#define EXPECT_ZEROED(object) expect_zeroed(PLACE(#object), &(object), sizeof(object))

_Noreturn void expect_failed(source_place at, const char *how);
pat_error expect_run(source_place at, pat_client *client, pat_op op, pat_status wanted);
void expect_run_all(source_place at, pat_client *client, pat_op *ops, size_t count);
void expect_outcome(source_place at, pat_error err, pat_status wanted);
void expect_mention(source_place at, pat_error err, const char *words, bool wanted);
void expect_made(source_place at, bool made, pat_error err, pat_status wanted);
void expect_status(source_place at, pat_status actual, pat_status wanted);
void expect_int(source_place at, int64_t actual, int64_t wanted);
void expect_between(source_place at, int64_t actual, int64_t low, int64_t high);
void expect_double(source_place at, double actual, double wanted);
void expect_str(source_place at, pat_str actual, pat_str wanted);
void expect_zeroed(source_place at, const void *object, size_t size);

#endif
