/* presence - who is online in each room.
 *
 * A member is online from a heartbeat until it leaves or has been silent for the timeout. Time is
 * the server's, and no process has to sweep. After that clock steps, a member may be offline until
 * its next heartbeat. */
#ifndef PATTERNS_PRESENCE_H
#define PATTERNS_PRESENCE_H

#include "core.h"

PAT_BEGIN_DECLS

/* A family of rooms. Only name is required. */
typedef struct {
    const char *name;
    int64_t timeout_ms; /* How long this handle's heartbeats last. Default 60,000. */
    pat_clock clock;
    uint64_t reserved[16];
} pat_presence_options;

/* A member that is online. */
typedef struct {
    pat_str member;
    int64_t remaining_ms; /* Until it times out. */
    uint64_t reserved[2];
} pat_attendee;

/* A page of those who are online, in no order. Free it with pat_attendees_clear(). */
typedef struct {
    const pat_attendee *attendees;
    size_t count;
    int64_t total;  /* Online in the whole room. */
    int64_t cursor; /* For the next page. 0 after the last. */
    uint64_t reserved[4];
} pat_attendees;

typedef struct pat_presence pat_presence;

/* Makes a handle. Returns NULL with PAT_EINVAL or PAT_ENOMEM. */
pat_presence *pat_presence_new(const pat_presence_options *options, pat_error *err);

/* Frees the handle. Nobody goes offline. NULL is ignored. */
void pat_presence_free(pat_presence *presence);

/* Keeps member online for at least the timeout, and tells whether it was offline until now. If
 * arrived is NULL, a lost reply is made up for by sending it again; otherwise that would hide an
 * arrival, and is PAT_EINDOUBT. It works when the server's memory is full. */
PAT_MUST_USE pat_op pat_presence_heartbeat(const pat_presence *presence, pat_str room,
                                           pat_str member, bool *arrived);

/* Takes member offline now. A lost reply is treated as for a heartbeat. */
PAT_MUST_USE pat_op pat_presence_leave(const pat_presence *presence, pat_str room, pat_str member,
                                       bool *was_online);

/* Tells whether member is online. */
PAT_MUST_USE pat_op pat_presence_is_online(const pat_presence *presence, pat_str room,
                                           pat_str member, bool *online);

/* Counts those who are online. */
PAT_MUST_USE pat_op pat_presence_count(const pat_presence *presence, pat_str room, int64_t *count);

/* Reads a page of about size members (1 to PAT_MAX_BATCH), starting from cursor 0. If all who are
 * online fit, the first page is the last. Otherwise a page may be larger, or empty without being
 * the last, and a member that stays online is on at least one page, however often it beats. */
PAT_MUST_USE pat_op pat_presence_list(const pat_presence *presence, pat_str room, int64_t cursor,
                                      size_t size, pat_attendees *out);

/* Frees what page owns and zeroes it. Safe on a zeroed page and on NULL. */
void pat_attendees_clear(pat_attendees *page);

PAT_END_DECLS
#endif
