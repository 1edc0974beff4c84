/* A job's record as C reads and writes it. includes/record.lua describes the fields. */
#ifndef PAT__QUEUE_RECORD_H
#define PAT__QUEUE_RECORD_H

#include "core/text.h"
#include "patterns/queue.h"

/* A receipt is its lease's token and then the job's id. */
enum { PAT__PUSH_TOKEN_LENGTH = 8, PAT__LEASE_TOKEN_LENGTH = 12 };

/* Writes the part of a new job's record that a push sends. */
enum { PAT__RECORD_HEAD_SIZE = 30 };
void pat__write_record_head(char *to, size_t payload_size, const pat_push_options *options,
                            const char *token);

typedef struct {
    char state;
    pat_str token;
    int attempts, priority;
    int64_t pushed_us, stamp_us;
    pat_str text; /* A dead job's reason, or a finished one's result. */
} pat__record;

/* Returns false if bytes is not a record. The strings point into it. */
bool pat__read_record(pat_str bytes, pat__record *record);

/* Numbers of size bytes, the most significant first. */
void pat__write_big_endian(char *to, size_t size, uint64_t value);
int64_t pat__read_big_endian(const char *from, size_t size); /* size must be under 8. */

#endif
