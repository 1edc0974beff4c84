#include "expect.h"

#include "base.h"

#include <check.h>
#include <inttypes.h>
#include <stdlib.h>

void expect_failed(source_place at, const char *how) {
    _ck_assert_failed(at.file, at.line, at.code, "%.500s %.1000s", at.code, how);
    abort();
}

static bool is_printable_line(const char *message) {
    for (const unsigned char *c = (const unsigned char *)message; *c; c++)
        if (*c < ' ' || *c == 0x7f)
            return false;
    return true;
}

void expect_outcome(source_place at, pat_error err, pat_status wanted) {
    if (!memchr(err.message, '\0', sizeof err.message))
        expect_failed(at, "left the message unterminated");
    if (err.status != wanted)
        expect_failed(at, text("gave %s (%s), not %s", pat_status_name(err.status), err.message,
                               pat_status_name(wanted)));
    if ((wanted == PAT_OK) != (err.message[0] == '\0') || !is_printable_line(err.message))
        expect_failed(at, text("gave %s with the ill-formed message \"%s\"",
                               pat_status_name(wanted), err.message));
}

pat_error expect_run(source_place at, pat_client *client, pat_op op, pat_status wanted) {
    pat_error err = {.status = PAT_EPARTIAL, .message = "the outcome was not written"};
    pat_status returned = pat_run(client, op, &err);
    expect_outcome(at, err, wanted);
    expect_status(at, returned, wanted);
    return err;
}

void expect_run_all(source_place at, pat_client *client, pat_op *ops, size_t count) {
    pat_error *errs = allocate(count * sizeof *errs);
    pat_status returned = pat_run_all(client, ops, count, errs);
    for (size_t i = 0; i < count; i++)
        expect_outcome(at, errs[i], PAT_OK);
    free(errs);
    expect_status(at, returned, PAT_OK);
}

void expect_mention(source_place at, pat_error err, const char *words, bool wanted) {
    if ((strstr(err.message, words) != NULL) != wanted)
        expect_failed(at, text("says \"%s\", which %s \"%s\"", err.message,
                               wanted ? "lacks" : "shows", words));
}

void expect_made(source_place at, bool made, pat_error err, pat_status wanted) {
    expect_outcome(at, err, wanted);
    if (made != (wanted == PAT_OK))
        expect_failed(at, made ? "returned a handle with an error" : "returned NULL with no error");
}

void expect_status(source_place at, pat_status actual, pat_status wanted) {
    if (actual != wanted)
        expect_failed(at, text("is %s, not %s", pat_status_name(actual), pat_status_name(wanted)));
}

void expect_int(source_place at, int64_t actual, int64_t wanted) {
    if (actual != wanted)
        expect_failed(at, text("is %" PRId64 ", not %" PRId64, actual, wanted));
}

void expect_between(source_place at, int64_t actual, int64_t low, int64_t high) {
    if (actual < low || actual > high)
        expect_failed(at, text("is %" PRId64 ", not %" PRId64 " to %" PRId64, actual, low, high));
}

void expect_double(source_place at, double actual, double wanted) {
    if (actual != wanted)
        expect_failed(at, text("is %.17g, not %.17g", actual, wanted));
}

void expect_str(source_place at, pat_str actual, pat_str wanted) {
    if (!actual.ptr)
        expect_failed(at, "is absent");
    if (actual.len != wanted.len || memcmp(actual.ptr, wanted.ptr, wanted.len) != 0)
        expect_failed(at, text("is \"%.*s\" (%zu bytes), not \"%.*s\" (%zu)", (int)actual.len,
                               actual.ptr, actual.len, (int)wanted.len, wanted.ptr, wanted.len));
    if (actual.ptr[actual.len] != '\0')
        expect_failed(at, "is not terminated");
}

void expect_zeroed(source_place at, const void *object, size_t size) {
    const unsigned char *bytes = object;
    for (size_t i = 0; i < size; i++)
        if (bytes[i] != 0)
            expect_failed(at, text("is not zero at byte %zu", i));
}
