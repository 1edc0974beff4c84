/* Scanning one set so that each member comes exactly once, which SSCAN alone does not promise.
 *
 * When a set's table shrinks, SSCAN repeats members of the previous page: those are dropped. Its
 * order also differs from one server process to the next, so after a failover, a restart or a
 * migration a cursor silently skips some members and repeats others. A scan of several pages
 * therefore keeps a few samples from its first page, and ends by checking that they still come
 * first. */
#ifndef PAT__MEMBERSHIP_SCAN_H
#define PAT__MEMBERSHIP_SCAN_H

#include "core/op.h"

enum { PAT__SCAN_SAMPLES = 8 };

typedef struct {
    pat_str key;
    int64_t size; /* Of the set, when the scan began. */
    int64_t cursor;
    size_t page_size;
    size_t pages;
    pat_str samples[PAT__SCAN_SAMPLES];
    size_t sample_count;
    redisReply *reply; /* The latest page. */
    pat_str *members;  /* Its members that are new. The caller may drop some. */
    size_t count;
} pat__scan;

/* Starts a zeroed scan, or starts one again. */
void pat__scan_begin(pat__scan *scan, pat_str key, int64_t size);
void pat__scan_free(pat__scan *scan);

static inline bool pat__scan_has_more(const pat__scan *scan) {
    return scan->pages == 0 || scan->cursor != 0;
}

/* Request the next page, and read it. Reading returns false after failing the operation. */
void pat__scan_send(pat__op *op, const pat__scan *scan);
bool pat__scan_read(pat__op *op, pat__scan *scan, const pat__replies *replies);

/* After the last page, if there were several: check that each member came exactly once, and read
 * the outcome. If the check fails, scan->size becomes the set's present size. */
void pat__scan_send_check(pat__op *op, const pat__scan *scan);
bool pat__scan_was_complete(pat__op *op, pat__scan *scan, const pat__replies *replies);

/* Send SMISMEMBER, and check its reply's shape. Checking returns false after failing the operation.
 */
void pat__send_smismember(pat__op *op, pat_str key, const pat_str *members, size_t count);
bool pat__check_smismember(pat__op *op, const redisReply *reply, size_t count);

#endif
