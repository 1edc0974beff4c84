/* Commands as the bytes that a server reads. hiredis's formatter is not used because calls are
 * assembled from words that were encoded when each operation was built. */
#ifndef PAT__WIRE_H
#define PAT__WIRE_H

#include "core/command.h"

/* The most that framing adds to a word. */
enum { PAT__WORD_OVERHEAD = 32 };

/* Writes parts, length bytes in all, as one word and returns the end. */
char *pat__put_word(char *to, const pat_str *parts, size_t count, size_t length);

/* These append to out. If memory is out they return false and leave it as it was. */
bool pat__write_words(pat__buffer *out, const pat_str *words, size_t count);

/* Appends one call for count commands: a plain one, or calls of one script that may be fused. */
bool pat__write_call(pat__buffer *out, pat__command *const *commands, size_t count, bool by_source);

/* Whether two commands can be items of one batch. */
bool pat__can_fuse(const pat__command *a, const pat__command *b);

enum { PAT__SLOTS = 16384 };

/* The cluster slot of a key. */
int pat__key_slot(pat_str key);

#endif
