/* What the tests of sets share: a family, and sets whose members stand for numbers. */
#ifndef MEMBERSHIP_HELPERS_H
#define MEMBERSHIP_HELPERS_H

#include "support/test.h"

enum { UNIVERSE = 6000 };

/* Named "tags", without periods. */
extern pat_membership *family;

void suite_setup(void);
void suite_teardown(void);

pat_set set_named(const char *subject);
pat_str member_for(int number);

void add_all(pat_client *client, pat_str subject, const pat_str *some, size_t count);

/* Adds or removes the numbers from first up to, but without, end. */
void fill(pat_client *client, const char *subject, int first, int end);
void thin(pat_client *client, const char *subject, int first, int end);

int64_t size_of(pat_client *client, const char *subject);

/* Scans the set, and counts how often each number came. */
void scan_all(pat_client *client, const char *subject, int times[UNIVERSE]);

#endif
