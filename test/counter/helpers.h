/* What the counter's tests share: handles that are freed after each test, and a clock. */
#ifndef COUNTER_HELPERS_H
#define COUNTER_HELPERS_H

#include "support/test.h"

#define ANN S("ann")
#define BOB S("bob")

/* The latest handle of use(). */
extern pat_counter *counter;

/* At NEW_YEAR_MS when each test starts. */
extern fake_clock time_now;
extern pat_clock test_clock;

void suite_setup(void);
void suite_teardown(void);

/* Makes a handle, named "hits" unless options say otherwise. */
pat_counter *use(pat_counter_options options);

/* These use counter on db, and must succeed. */
int64_t add(pat_str subject, int64_t delta);
int64_t get(pat_str subject);

#endif
