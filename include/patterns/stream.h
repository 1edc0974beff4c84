/* stream - a log that can be replayed, and that groups of consumers work through at least once.
 *
 * It is a plain Redis stream under an exact key, so other programs can share it. Each group gets
 * every entry, and gives it to one of its consumers. There it is pending until it is acknowledged.
 * consumer.h runs the whole cycle; the operations here are its parts. */
#ifndef PATTERNS_STREAM_H
#define PATTERNS_STREAM_H

#include "core.h"

PAT_BEGIN_DECLS

/* A stream. */
typedef struct {
    const char *name;   /* The exact key. It may hold a hash tag. */
    int64_t max_length; /* Each append drops the oldest beyond it, read or not. Default: no cap. */
    bool approximate;   /* Drops whole blocks only, which is cheaper and keeps up to 100 more. */
    const char *payload_field; /* The field that holds a payload. Default "payload". */
    int64_t max_payload;       /* Bytes in an entry that is appended. Default 1,048,576. */
    uint64_t reserved[16];
} pat_stream_options;

/* An entry's place in its stream: the server's Unix time of the append, and a sequence number. */
typedef struct {
    uint64_t ms, seq;
} pat_stream_id;

/* Room for an id as text, with its terminator. */
#define PAT_STREAM_ID_SIZE 42

/* The id before every entry, which is all zero. */
static inline pat_stream_id pat_stream_start(void) {
    pat_stream_id id = {0, 0};
    return id;
}

/* The id after every entry so far. */
static inline pat_stream_id pat_stream_end(void) {
    pat_stream_id id = {UINT64_MAX, UINT64_MAX};
    return id;
}

/* Writes id as the server does, such as "1767225600000-0", and returns text. */
char *pat_stream_id_format(pat_stream_id id, char text[PAT_STREAM_ID_SIZE]);

/* Reads that form. Returns false, and zeroes id, for anything else. */
bool pat_stream_id_parse(pat_str text, pat_stream_id *id);

/* Returns a negative number, 0 or a positive number as a is before, at or after b. */
int pat_stream_id_compare(pat_stream_id a, pat_stream_id b);

/* One entry. */
typedef struct {
    pat_stream_id id;
    pat_str payload; /* The value of payload_field. Absent: ptr is NULL. */
    const pat_field *fields;
    size_t field_count;
    int64_t deliveries; /* To this group, this one included. 0 outside a group. */
    bool lost; /* It was trimmed or deleted while pending: only id is left. Acknowledge it. */
    uint64_t reserved[6];
} pat_stream_entry;

/* Entries. Free them with pat_stream_entries_clear(). */
typedef struct {
    const pat_stream_entry *entries;
    size_t count;
    pat_stream_id last; /* Pass it as after to go on from here. It is set with no entries too. */
    uint64_t reserved[4];
} pat_stream_entries;

/* How far a group has come. */
typedef struct {
    pat_str name;
    int64_t consumers;
    int64_t pending; /* Delivered and not acknowledged. */
    int64_t lag;     /* In the stream and not yet delivered. */
    bool lag_exact;  /* Otherwise lag is the server's estimate, or at worst the stream's length. */
    int64_t lag_ms;  /* The age of the oldest of those; 0 if there is none. */
    pat_stream_id delivered; /* The newest entry that it was given. */
    uint64_t reserved[6];
} pat_stream_group;

/* A stream's length, and its groups in the order of their names. Free it with
 * pat_stream_info_clear(). */
typedef struct {
    int64_t length;
    const pat_stream_group *groups;
    size_t group_count;
    uint64_t reserved[8];
} pat_stream_info;

typedef struct pat_stream pat_stream;

/* Makes a handle, without I/O. Returns NULL with PAT_EINVAL or PAT_ENOMEM. */
pat_stream *pat_stream_new(const pat_stream_options *options, pat_error *err);

/* Frees the handle and leaves the data. NULL is ignored. */
void pat_stream_free(pat_stream *stream);

/* Borrows the value of an entry's first field of this name. Absent: ptr is NULL. */
pat_str pat_stream_field(const pat_stream_entry *entry, const char *name);

/* Frees what entries owns and zeroes it. Safe on NULL and on zero. */
void pat_stream_entries_clear(pat_stream_entries *entries);

/* Frees what info owns and zeroes it. Safe on NULL and on zero. */
void pat_stream_info_clear(pat_stream_info *info);

/* Appends an entry whose one field holds payload, and gives its id. */
PAT_MUST_USE pat_op pat_stream_append(const pat_stream *stream, pat_str payload, pat_stream_id *id);

/* Appends an entry of at least one field. Names and values together count against max_payload. */
PAT_MUST_USE pat_op pat_stream_append_fields(const pat_stream *stream, const pat_field *fields,
                                             size_t count, pat_stream_id *id);

/* Reads up to max entries, oldest first, that come after `after` and not after `until`. */
PAT_MUST_USE pat_op pat_stream_range(const pat_stream *stream, pat_stream_id after,
                                     pat_stream_id until, size_t max, pat_stream_entries *out);

/* Reads the newest max entries, oldest first. */
PAT_MUST_USE pat_op pat_stream_latest(const pat_stream *stream, size_t max,
                                      pat_stream_entries *out);

/* Reads up to max entries that come after `after`, without a group, and waits up to wait_ms if
 * there is none. With pat_stream_end() it reads only what is appended from now on. */
PAT_MUST_USE pat_op pat_stream_follow(const pat_stream *stream, pat_stream_id after, size_t max,
                                      int64_t wait_ms, pat_stream_entries *out);

/* Makes a group that gets the entries after `after`, and the stream if need be. A group that exists
 * is left as it is. created may be false if a lost reply made it ask twice. */
PAT_MUST_USE pat_op pat_stream_create_group(const pat_stream *stream, pat_str group,
                                            pat_stream_id after, bool *created);

/* Removes a group with its consumers and its record of what is pending. The entries stay. */
PAT_MUST_USE pat_op pat_stream_destroy_group(const pat_stream *stream, pat_str group, bool *found);

/* Forgets a consumer's name, unless it has pending entries, which it counts. */
PAT_MUST_USE pat_op pat_stream_remove_consumer(const pat_stream *stream, pat_str group,
                                               pat_str consumer, int64_t *pending);

/* Gives consumer up to max entries that the group has not had, and waits up to wait_ms if there is
 * none. A missing group is PAT_ESERVER. After PAT_EINDOUBT, pat_stream_recover() finds whatever was
 * on its way. */
PAT_MUST_USE pat_op pat_stream_read(const pat_stream *stream, pat_str group, pat_str consumer,
                                    size_t max, int64_t wait_ms, pat_stream_entries *out);

/* Marks entries as done for the group, and counts those that were pending. The count may be low if
 * a lost reply made it ask twice. */
PAT_MUST_USE pat_op pat_stream_ack(const pat_stream *stream, pat_str group,
                                   const pat_stream_id *ids, size_t count, int64_t *acked);

/* Delivers again up to max of consumer's own pending entries that come after `after`. A count of 0
 * means that there are no more. */
PAT_MUST_USE pat_op pat_stream_recover(const pat_stream *stream, pat_str group, pat_str consumer,
                                       pat_stream_id after, size_t max, pat_stream_entries *out);

/* Gives consumer up to max pending entries after `after`, whoever has them, that have been idle for
 * idle_ms. A count of 0 means that there are no more. */
PAT_MUST_USE pat_op pat_stream_claim(const pat_stream *stream, pat_str group, pat_str consumer,
                                     int64_t idle_ms, pat_stream_id after, size_t max,
                                     pat_stream_entries *out);

/* Restarts the idle time of those entries that consumer still has, so that nobody claims them, and
 * counts them. */
PAT_MUST_USE pat_op pat_stream_extend(const pat_stream *stream, pat_str group, pat_str consumer,
                                      const pat_stream_id *ids, size_t count, int64_t *held);

/* Appends a copy of entry to dead, and then acknowledges it. The copy gains the fields dead:id,
 * dead:group, dead:deliveries and dead:reason. If it fails in between, the entry is in both. */
PAT_MUST_USE pat_op pat_stream_bury(const pat_stream *stream, pat_str group,
                                    const pat_stream_entry *entry, const pat_stream *dead,
                                    pat_str reason);

/* Drops the oldest entries, up to the first that some group has not acknowledged or that is younger
 * than keep_ms, and counts them. A stream without groups is trimmed by keep_ms alone, and not at
 * all if that is 0. A long trim takes several steps. */
PAT_MUST_USE pat_op pat_stream_trim(const pat_stream *stream, int64_t keep_ms, int64_t *removed);

/* Gives the length, and each group's lag. A missing stream is empty. */
PAT_MUST_USE pat_op pat_stream_stats(const pat_stream *stream, pat_stream_info *out);

PAT_END_DECLS
#endif
