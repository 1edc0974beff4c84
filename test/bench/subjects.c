/* Subjects are formatted once, so that no side's time includes printf. */
#include "harness.h"

#include <inttypes.h>
#include <stdio.h>

enum {
    MAX_POPULATION = 1000000,
    SUBJECT_LENGTH = sizeof "user:000000" - 1,
    STRIDE = 15485863, /* A prime above any population, so it is coprime to all of them. */
};

static char subjects[MAX_POPULATION][SUBJECT_LENGTH + 1];

void bench_format_subjects(void) {
    for (unsigned i = 0; i < MAX_POPULATION; i++)
        (void)snprintf(subjects[i], sizeof subjects[i], "user:%06u", i);
}

pat_str bench_subject(uint64_t i, size_t population) {
    if (population == 0 || population > MAX_POPULATION)
        fatal("a population of %zu is not within 1 to %d", population, MAX_POPULATION);
    return (pat_str){subjects[i * STRIDE % population], SUBJECT_LENGTH};
}

pat_str bench_key(bench_key_buffer *buffer, const char *prefix, pat_str subject) {
    const pat_str head = pat_cstr(prefix);
    if (head.len + subject.len > sizeof buffer->bytes)
        fatal("a key that starts with %s is too long", prefix);
    memcpy(buffer->bytes, head.ptr, head.len);
    memcpy(buffer->bytes + head.len, subject.ptr, subject.len);
    return (pat_str){buffer->bytes, head.len + subject.len};
}

pat_str bench_number(bench_key_buffer *buffer, int64_t number) {
    const int length = snprintf(buffer->bytes, sizeof buffer->bytes, "%" PRId64, number);
    return (pat_str){buffer->bytes, (size_t)length};
}
