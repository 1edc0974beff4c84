/* A sample of every pattern's data. Whatever would expire lasts for decades, or follows a clock
 * that stands still. */
#ifndef COMPAT_SAMPLE_H
#define COMPAT_SAMPLE_H

#include "support/test.h"

void sample_open(void);
void sample_close(void);

/* Writes the sample through the API. */
void sample_write(void);

/* Reads all of it through the API, and goes on writing from there. */
void sample_check(void);

/* A file has a command a line. Its words are percent-escaped, and the second is its key. */
void stored_save(const char *path);
void stored_load(const char *path);

#endif
