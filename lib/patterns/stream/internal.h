/* What the stream's operations share, and what the consumer needs beyond the public ones. */
#ifndef PAT__STREAM_INTERNAL_H
#define PAT__STREAM_INTERNAL_H

#include "core/op.h"
#include "patterns/stream.h"

struct pat_stream {
    pat__handle handle;
    int64_t max_length; /* 0: no cap. */
    bool approximate;
    size_t max_payload;
    pat_str payload_field;
};

/* Makes a handle with stream's options, whose key is stream's followed by ":dead". */
pat_stream *pat__dead_letter_stream_new(const pat_stream *stream, pat_error *err);

void pat__arg_id(pat__op *op, pat_stream_id id);

/* Adds the exclusive start of a range. after must not be pat_stream_end(). */
void pat__arg_after(pat__op *op, pat_stream_id after);

static inline bool pat__id_is_end(pat_stream_id id) {
    return pat_stream_id_compare(id, pat_stream_end()) == 0;
}

bool pat__reply_id(const redisReply *reply, pat_stream_id *id);

/* Checks the name of a group or a consumer. */
bool pat__check_member(pat__op *op, const char *what, pat_str name);

/* An operation that yields entries. */
typedef struct {
    pat__op op;
    pat_str group, consumer;
    pat_stream_id after;
    size_t max;
} pat__read_op;

#define PAT__READ_OP_KIND(op_name, type, first_step)                                              \
    {                                                                                             \
        .name = (op_name), .handle = "stream", .size = sizeof(type),                              \
        .out_size = sizeof(pat_stream_entries), .step = (first_step), .clear = pat__clear_entries \
    }

void pat__clear_entries(void *entries);

/* Each checks its arguments and stores them in self, which may be NULL or have failed. */
bool pat__read_op_init(pat__read_op *self, pat_stream_id after, size_t max);
bool pat__read_op_set_consumer(pat__read_op *self, pat_str group, pat_str consumer);

/* Fills in the operation's result. Each row holds an id, the entry's fields or nil if it is gone,
 * and optionally its count of deliveries. */
void pat__read_entries(pat__read_op *self, const redisReply *rows, bool newest_first);

/* Which pending entries to take. */
typedef struct {
    bool own; /* The consumer's own entries, whatever their idle time. */
    int64_t idle_ms;
    pat_stream_id after;
    size_t max;
    const pat_stream_id *excluded;
    size_t excluded_count;
} pat__claim_options;

pat_op pat__stream_claim(const pat_stream *stream, pat_str group, pat_str consumer,
                         const pat__claim_options *claim, pat_stream_entries *out);

/* New values for a pending entry. */
typedef struct {
    pat_stream_id id;
    int64_t idle_ms;    /* PAT_OFF: the longest possible, so it can be claimed at once. */
    int64_t deliveries; /* PAT_OFF: unchanged. */
} pat__pending_update;

/* Applies the updates to those entries that consumer still has. */
pat_op pat__stream_update_pending(const pat_stream *stream, pat_str group, pat_str consumer,
                                  const pat__pending_update *updates, size_t count);

#endif
