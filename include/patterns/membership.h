/* membership - an exact set for each subject, for all time or by period.
 *
 * Operations work on the handle's current period, or the one that it is pinned to; one that is no
 * longer kept is PAT_EINVAL.
 *
 * Intersections and unions run in short steps, so the sets may be of any size and on any nodes of a
 * cluster. The timeout applies to each step. They are exact if the sets do not change meanwhile;
 * otherwise a member that is added or removed may be taken either way. */
#ifndef PATTERNS_MEMBERSHIP_H
#define PATTERNS_MEMBERSHIP_H

#include "core.h"

PAT_BEGIN_DECLS

/* The most sets in one intersection or union. */
#define PAT_MAX_SETS 1000

/* A family of sets. Only name or key_template is required. */
typedef struct {
    const char *name;
    pat_period period;
    pat_clock clock;
    pat_zone zone;
    int64_t pinned_ms;    /* A time in the period to work on. 0 follows the clock. */
    int64_t keep_periods; /* The current one included. Default 40; PAT_OFF keeps all. */
    __extension__ union {
        uint64_t reserved[16]; /* Later options take the place of these words. */
        __extension__ struct {
            uint64_t unused_first;
            /* Adopts existing keys, such as "online:<%Y-%m-%d>" or "tags:<subject>". name may then
             * be NULL. They get no expiry unless keep_periods is set, and then only new ones. See
             * docs/migrating.md. */
            const char *key_template;
            uint64_t unused[14];
        };
    };
} pat_membership_options;

typedef struct pat_membership pat_membership;

/* Names one set, of any family. */
typedef struct {
    const pat_membership *family;
    pat_str subject;
    int periods_ago; /* Before the family's current or pinned period. */
} pat_set;

/* A page of members, in no order. Free it with pat_members_clear(). */
typedef struct {
    const pat_str *members;
    size_t count;
    int64_t cursor; /* For the next page. 0 after the last. */
    uint64_t reserved[4];
} pat_members;

/* Makes a handle. Returns NULL with PAT_EINVAL or PAT_ENOMEM. */
pat_membership *pat_membership_new(const pat_membership_options *options, pat_error *err);

/* Frees the handle, not the sets. NULL is ignored. */
void pat_membership_free(pat_membership *family);

/* Adds count members, and tells how many were new. If added is NULL, a lost reply is made up for by
 * sending it again; otherwise that would falsify the number, and is PAT_EINDOUBT. */
PAT_MUST_USE pat_op pat_membership_add(const pat_membership *family, pat_str subject,
                                       const pat_str *members, size_t count, int64_t *added);

/* Removes count members, and tells how many were there. A lost reply is treated as for adding. */
PAT_MUST_USE pat_op pat_membership_remove(const pat_membership *family, pat_str subject,
                                          const pat_str *members, size_t count, int64_t *removed);

/* Tells whether member is in subject's set. */
PAT_MUST_USE pat_op pat_membership_contains(const pat_membership *family, pat_str subject,
                                            pat_str member, bool *found);

/* Counts the members of subject's set. */
PAT_MUST_USE pat_op pat_membership_count(const pat_membership *family, pat_str subject,
                                         int64_t *count);

/* Reads a page of about size members (1 to PAT_MAX_BATCH), starting from cursor 0. A page may be
 * larger, or empty without being the last. A member that stays throughout is on at least one page,
 * and on only one unless others are removed. A cursor holds for one period on one server. */
PAT_MUST_USE pat_op pat_membership_scan(const pat_membership *family, pat_str subject,
                                        int64_t cursor, size_t size, pat_members *out);

/* Frees what page owns and zeroes it. Safe on a zeroed page and on NULL. */
void pat_members_clear(pat_members *page);

/* Deletes subject's set. The server frees it in the background. */
PAT_MUST_USE pat_op pat_membership_delete(const pat_membership *family, pat_str subject,
                                          bool *existed);

/* Counts the members that are in all of count sets. It writes nothing. */
PAT_MUST_USE pat_op pat_membership_count_intersection(const pat_set *sets, size_t count,
                                                      int64_t *size);

/* Counts the members that are in any of count sets. It writes nothing. */
PAT_MUST_USE pat_op pat_membership_count_union(const pat_set *sets, size_t count, int64_t *size);

/* Replaces the set into, which may be one of the sets, with their intersection, and gives its size.
 * Readers see the old set until the new one is whole. It expires after ttl_ms; with 0, as its
 * period does, or never. A run that fails or is cancelled leaves only a key that soon expires. */
PAT_MUST_USE pat_op pat_membership_store_intersection(pat_set into, const pat_set *sets,
                                                      size_t count, int64_t ttl_ms, int64_t *size);

/* The same for their union. */
PAT_MUST_USE pat_op pat_membership_store_union(pat_set into, const pat_set *sets, size_t count,
                                               int64_t ttl_ms, int64_t *size);

PAT_END_DECLS
#endif
