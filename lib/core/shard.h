/* The shards option. A script can reach only one cluster slot, so calls for different subjects can
 * be fused on a cluster only if their keys share a hash tag. With shards, each subject gets one of
 * a few tags. docs/keys.md gives the format. */
#ifndef PAT__SHARD_H
#define PAT__SHARD_H

#include "core/text.h"

/* Checks the option, which is 0 or a number of shards. Returns false after setting err. */
bool pat__option_shards(int shards, pat_error *err);

typedef struct {
    char octal[6];
} pat__slot_text;

/* A hash tag, without its braces, that chooses this slot. It is written to text. */
pat_str pat__slot_tag(pat__slot_text *text, int slot);

typedef struct {
    char text[sizeof "/16384{000000}"];
} pat__shard_text;

/* What precedes the subject in a key: "/SHARDS{TAG}", written to text, or "{:" if shards is 0. */
pat_str pat__shard_tag(pat__shard_text *text, int shards, pat_str subject);

/* The three parts that end a subject's key, given a pat__shard_text to write to. If shards is 0
 * they equal PAT__SUBJECT_TAG(subject). Keys with equal shards and subject share a slot. */
#define PAT__SHARDED_SUBJECT(text, shards, subject) \
    pat__shard_tag(text, shards, subject), (subject), ((pat_str){"}", (shards) == 0})

#endif
