/* Taking apart the keys that the library writes, which docs/keys.md lists. */
#ifndef CLI_STORED_KEY_H
#define CLI_STORED_KEY_H

#include <patterns.h>

typedef enum {
    KEY_SLIDING_WINDOW = PAT_SLIDING_WINDOW,
    KEY_FIXED_WINDOW = PAT_FIXED_WINDOW,
    KEY_SLIDING_COUNTER = PAT_SLIDING_COUNTER,
    KEY_TOKEN_BUCKET = PAT_TOKEN_BUCKET,
    KEY_BLOCK,
    KEY_ADOPTED_BLOCK,
    KEY_COUNTER,
    KEY_TOTALS,
    KEY_BOARD,
    KEY_LOCK,
    KEY_FENCE,
    KEY_OTHER /* Of the library too, but no command looks for it. */
} key_kind;

/* Its strings point into the key. */
typedef struct {
    key_kind kind;
    const char *holds; /* The kind in words. */
    pat_str name;
    pat_str variant;   /* A period, or a board's options. */
    int64_t window_ms; /* Of a limiter. */
    int64_t window;    /* The number in a fixed window's key under a pat_clock, else -1. */
    int64_t end_ms;    /* Of a window with a period or an anchor, else 0. */
    pat_str group;
    int shards;
    pat_str subject;
} stored_key;

/* Returns false if the library would not write such a key. */
bool parse_key(pat_str key, stored_key *out);

/* In words. */
const char *holds_of(key_kind kind);

static inline bool is_limit(key_kind kind) {
    return kind <= KEY_TOKEN_BUCKET;
}

static inline bool equal(pat_str a, pat_str b) {
    return a.len == b.len && (a.len == 0 || memcmp(a.ptr, b.ptr, a.len) == 0);
}

/* Orders by bytes, as strcmp() does. */
int compare(pat_str a, pat_str b);

/* Returns what precedes the first separator, and leaves in *rest what follows it. Without one it
 * returns everything, and rest->ptr becomes NULL. */
pat_str split(pat_str *rest, char separator);

/* Reads all of text as a decimal integer. */
bool parse_integer(pat_str text, int64_t *number);

#endif
