/* Writing text into the caller's buffer. What does not fit is counted, never cut short. */
#ifndef PAT__WRITER_H
#define PAT__WRITER_H

#include "patterns/core.h"

typedef struct {
    char *buffer;
    size_t size, start, used;
} pat__writer;

pat__writer pat__writer_on(char *buffer, size_t size);

void pat__write(pat__writer *writer, pat_str text);
void pat__write_text(pat__writer *writer, const char *text);
void pat__write_int(pat__writer *writer, int64_t number);

/* Terminates and returns what was written since the last end. Another string may follow. */
pat_str pat__write_end(pat__writer *writer);

/* Clears err if all fitted. Otherwise it empties the buffer and says how large it should be. */
bool pat__writer_finish(pat__writer *writer, pat_error *err);

#endif
