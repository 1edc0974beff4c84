/* What every fuzz target needs. */
#ifndef FUZZ_H
#define FUZZ_H

#include <patterns.h>
#include <stdio.h>
#include <stdlib.h>

/* A target defines this, and returns 0. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

#define REQUIRE(condition) require(condition, #condition, __FILE__, __LINE__)

static inline void require(bool holds, const char *condition, const char *file, int line) {
    if (!holds) {
        (void)fprintf(stderr, "%s:%d: %s is false\n", file, line, condition);
        abort();
    }
}

/* Whether text can go on one line of a header or a log. */
static inline bool is_one_line(const char *text) {
    for (; *text; text++)
        if ((unsigned char)*text < ' ' || *text == '\x7f')
            return false;
    return true;
}

#endif
