/* Samples of the patterns' data, one for each stored format. Whatever would expire lasts for
 * decades, or follows a clock that stands still. */
#ifndef COMPAT_SAMPLE_H
#define COMPAT_SAMPLE_H

#include "support/test.h"

#define DECADES_MS (DAY_MS * 365 * 90)
#define WHO S("a}da\0")

void sample_open(void);
void sample_close(void);

/* Writes the sample of format 1 through the API. */
void sample_write(void);

/* Reads all of it through the API, and goes on writing from there. */
void sample_check(void);

/* The same for what format 2 adds. */
void sample_2_open(void);
void sample_2_close(void);
void sample_2_write(void);
void sample_2_check(void);

/* Its queues, which the two above include. */
void sample_2_write_queues(void);
void sample_2_check_queues(void);

/* What an application would have kept: cookies, owners and receipts. It is saved with a sample. */
void note(const char *name, const char *value);
pat_str noted(const char *name);
pat_lease lease_of(const char *name);

/* A file has a command a line. Its words are percent-escaped, and the second is its key. */
void stored_save(const char *path);
void stored_load(const char *path);

#endif
