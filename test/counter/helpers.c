#include "helpers.h"

pat_counter *counter;
fake_clock time_now;
pat_clock test_clock;

static pat_counter *handles[64];
static size_t handle_count;

void suite_setup(void) {
    test_clock = fake_clock_start(&time_now, NEW_YEAR_MS);
}

void suite_teardown(void) {
    while (handle_count > 0)
        pat_counter_free(handles[--handle_count]);
}

pat_counter *use(pat_counter_options options) {
    EXPECT(handle_count < COUNT_OF(handles));
    options.name = options.name ? options.name : "hits";
    counter = handles[handle_count++] = MUST_MAKE(pat_counter_new, &options);
    return counter;
}

int64_t add(pat_str subject, int64_t delta) {
    int64_t value;
    RUN_OK(db, counter_add(counter, subject, delta, &value));
    return value;
}

int64_t get(pat_str subject) {
    int64_t value;
    RUN_OK(db, counter_get(counter, subject, &value));
    return value;
}
