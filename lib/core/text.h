/* Byte strings, and a buffer that grows. */
#ifndef PAT__TEXT_H
#define PAT__TEXT_H

#include "patterns/core.h"

#define PAT__LIT(literal) ((pat_str){(literal), sizeof(literal) - 1})
#define PAT__COUNT(array) (sizeof(array) / sizeof((array)[0]))

/* Expands to an array of the given strings and its length, as two arguments. */
#define PAT__PARTS(...) (const pat_str[]){__VA_ARGS__}, PAT__COUNT(((const pat_str[]){__VA_ARGS__}))

static inline bool pat__equal(pat_str a, pat_str b) {
    return a.len == b.len && (a.len == 0 || memcmp(a.ptr, b.ptr, a.len) == 0);
}

static inline pat_str pat__skip(pat_str text, size_t count) {
    return (pat_str){text.ptr + count, text.len - count};
}

static inline bool pat__starts_with(pat_str text, pat_str prefix) {
    return text.len >= prefix.len && pat__equal((pat_str){text.ptr, prefix.len}, prefix);
}

/* Compares ASCII letters without regard to case, whatever the locale. */
bool pat__equal_nocase(pat_str a, pat_str b);

/* Drops ASCII white space at both ends. */
pat_str pat__trim(pat_str text);

/* Returns what precedes the first separator, and leaves in *rest what follows it. Without a
 * separator it returns everything, and rest->ptr becomes NULL. */
pat_str pat__split(pat_str *rest, char separator);

/* A fast hash for tables. Never 0. */
uint64_t pat__hash(pat_str text);

size_t pat__total_length(const pat_str *parts, size_t count);

/* Copies parts to to, one after another, and returns the end. */
char *pat__join(char *to, const pat_str *parts, size_t count);

/* Copies text and a terminator to *cursor, and moves the cursor past both. */
pat_str pat__copy_and_advance(char **cursor, pat_str text);

/* Frees memory that a result exposes as const. */
void pat__free_const(const void *memory);

typedef struct {
    char *data;
    size_t len, capacity;
    bool borrowed; /* data is someone's inline storage, not to be freed. */
} pat__buffer;

bool pat__buffer_grow(pat__buffer *buffer, size_t extra);
void pat__buffer_free(pat__buffer *buffer);

/* Makes room for extra more bytes and returns where they go, or NULL if memory is out. */
static inline char *pat__buffer_reserve(pat__buffer *buffer, size_t extra) {
    if (buffer->capacity - buffer->len < extra && !pat__buffer_grow(buffer, extra))
        return NULL;
    return buffer->data + buffer->len;
}

#endif
