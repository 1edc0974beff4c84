/* Commands as the bytes that a server reads. hiredis's formatter is not used because calls are
 * assembled from words that were encoded when each operation was built. */
#ifndef PAT__WIRE_H
#define PAT__WIRE_H

#include "core/number.h"
#include "core/op.h"

/* The most that framing adds to a word. */
enum { PAT__WORD_OVERHEAD = 32 };

/* Writes parts, length bytes in all, as one word and returns the end. */
char *pat__put_word(char *to, const pat_str *parts, size_t count, size_t length);

/* These append to out. If memory is out they return false and leave it as it was. */
bool pat__write_words(pat__buffer *out, const pat_str *words, size_t count);

/* Appends a plain command, if script is NULL, or a call of script with count commands as its items.
 * by_source sends EVAL in place of EVALSHA. */
bool pat__write_call(pat__buffer *out, const pat__script *script, pat__command *const *commands,
                     size_t count, bool by_source);

/* A command's shared or own words, as they are encoded. */
static inline pat_str pat__encoded_keys(const pat__command *command, const pat__words *words) {
    return (pat_str){command->op->words.data + words->start, words->key_bytes};
}

static inline pat_str pat__encoded_args(const pat__command *command, const pat__words *words) {
    return (pat_str){command->op->words.data + words->start + words->key_bytes, words->arg_bytes};
}

/* Decodes the first of some encoded words, and takes it off the front. There must be one. */
pat_str pat__take_word(pat_str *encoded);

/* Visits all keys of a script call, or the first key of a plain command. */
typedef struct {
    pat_str plain, shared, own;
} pat__key_cursor;

pat__key_cursor pat__keys_of(const pat__command *command);
bool pat__next_key(pat__key_cursor *cursor, pat_str *key);

/* Whether two commands can be served by one call. If so, their hashes are equal. */
bool pat__can_fuse(const pat__command *a, const pat__command *b);
uint64_t pat__fusion_hash(const pat__command *command);

enum { PAT__SLOTS = 16384 };

/* The cluster slot of a key. */
int pat__key_slot(pat_str key);

/* A hash tag, without its braces, that puts another key in the slot of this one. It points into key
 * or digits. */
pat_str pat__tag_for_slot_of(pat_str key, pat__digits *digits);

#endif
