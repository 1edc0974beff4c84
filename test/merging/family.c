#include "family.h"

#include <inttypes.h>

void note(record *out, const char *format, ...) {
    const size_t used = strlen(out->text), room = sizeof out->text - used;
    WITH_ARGS(format, const int length = vsnprintf(out->text + used, room, format, args));
    EXPECT_BETWEEN(length, 0, room - 1);
}

void note_time(record *out, int64_t ms) {
    EXPECT(out->time_count < MAX_TIMES);
    out->times_ms[out->time_count++] = ms;
}

void as_nothing(void *result, record *out) {
    (void)result, (void)out;
}

void as_flag(void *result, record *out) {
    note(out, "%s", *(bool *)result ? "yes" : "no");
}

void as_number(void *result, record *out) {
    note(out, "%" PRId64, *(int64_t *)result);
}

pat_str subject_at(size_t index) {
    static const char *const subjects[SUBJECTS] = {"a", "b", "c", "Z"};
    return pat_cstr(subjects[index]);
}

pat_str any_subject(rng *random) {
    return subject_at(rng_chance(random, 40) ? 0 : (size_t)rng_between(random, 0, SUBJECTS - 1));
}

pat_str any_member(rng *random) {
    static const char *const members[] = {"ann", "bob", "cy", "di", "ed", "flo"};
    return pat_cstr(PICK(random, members));
}

bool needs_equal_commands;
fake_clock shared_time;

pat_clock shared_clock(void) {
    return (pat_clock){fake_clock_read, &shared_time};
}
