/* Going through one set so that each member comes exactly once, which SSCAN alone does not give.
 *
 * When a set's table shrinks, SSCAN repeats members of the page before: those are dropped. Its
 * order also differs from one server process to the next, so after a failover, a restart or a
 * migration a cursor silently skips some members and repeats others. A walk of several pages
 * therefore ends by checking that the set still begins with the members that it began with. */
#ifndef PAT__MEMBERSHIP_SCAN_H
#define PAT__MEMBERSHIP_SCAN_H

#include "core/op.h"

enum { PAT__WITNESSES = 8 };

typedef struct {
    pat_str key;
    int64_t size; /* Of the set, when the walk began. */
    int64_t cursor;
    size_t page_size;
    size_t pages;
    pat_str witnesses[PAT__WITNESSES];
    size_t witness_count;
    redisReply *reply; /* The latest page, and the members that it brought. */
    pat_str *members;  /* The caller may drop some. */
    size_t count;
} pat__walk;

/* Starts a zeroed walk, or starts one again. */
void pat__walk_begin(pat__walk *walk, pat_str key, int64_t size);
void pat__walk_free(pat__walk *walk);

static inline bool pat__walk_has_more(const pat__walk *walk) {
    return walk->pages == 0 || walk->cursor != 0;
}

/* Ask for the next page, and take it. Reading returns false after failing the operation. */
void pat__walk_send(pat__op *op, const pat__walk *walk);
bool pat__walk_read(pat__op *op, pat__walk *walk, const pat__replies *replies);

/* After the last page, if there were several: ask whether the walk was sound, and read the answer.
 * If it was not, walk->size is the set's present size. */
void pat__walk_send_check(pat__op *op, const pat__walk *walk);
bool pat__walk_was_sound(pat__op *op, pat__walk *walk, const pat__replies *replies);

/* SMISMEMBER, and the check of its reply, which fails the operation. */
void pat__send_probe(pat__op *op, pat_str key, const pat_str *members, size_t count);
bool pat__check_probe(pat__op *op, const redisReply *reply, size_t count);

#endif
