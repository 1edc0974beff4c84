/* The handle of a family of sets. */
#ifndef PAT__MEMBERSHIP_HANDLE_H
#define PAT__MEMBERSHIP_HANDLE_H

#include "core/periodic.h"
#include "patterns/membership.h"

struct pat_membership {
    pat__periodic periodic;
};

void pat__send_sscan(pat__op *op, pat_str key, int64_t cursor, size_t size);

/* Reads SSCAN's reply, and adds the members' lengths and terminators to *bytes. Returns the array
 * of members, or NULL after failing the operation. */
const redisReply *pat__read_sscan(pat__op *op, const redisReply *reply, int64_t *cursor,
                                  size_t *bytes);

#endif
