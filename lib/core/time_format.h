/* The strftime() formats of key templates. They give the same text in every locale. */
#ifndef PAT__TIME_FORMAT_H
#define PAT__TIME_FORMAT_H

#include "core/key_template.h"

/* What some formats show of a time. It starts out zeroed. */
typedef struct {
    unsigned fields;
    size_t most_bytes; /* Of their text. */
    unsigned unpadded; /* Numbers without padding since the last separator. */
} pat__time_format_summary;

/* Adds a format to summary. Returns NULL, or what is wrong with the format. */
const char *pat__time_format_check(pat_str format, pat__time_format_summary *summary);

/* Tells summary of literal text, which may separate two numbers. */
void pat__time_format_pass_text(pat_str text, pat__time_format_summary *summary);

/* Whether the starts of any two periods within a century get different text. */
bool pat__time_format_tells_apart(const pat__time_format_summary *summary, pat__time_unit unit);

/* Writes a checked format, and returns the end. It may also write a terminator there. */
char *pat__time_format_write(char *to, pat_str format, int64_t unix_s, int64_t offset_s);

#endif
