/* list - a plain list as a queue, for work that is shared with programs in other languages.
 *
 * It delivers at most once: an item leaves the server when it is popped, and is lost if its taker
 * dies. Use a pat_queue or a stream for work that must be done. */
#ifndef PATTERNS_LIST_H
#define PATTERNS_LIST_H

#include "core.h"

PAT_BEGIN_DECLS

/* A list. Items join on the right and leave on the left, as with RPUSH and BLPOP. */
typedef struct {
    const char *name;    /* The exact key. It may hold a hash tag. */
    bool push_left;      /* The other way round, for producers that use LPUSH. */
    int64_t max_payload; /* Bytes in an item that is pushed. Default 1,048,576. */
    uint64_t reserved[16];
} pat_list_options;

/* Popped items, oldest first. Free them with pat_items_clear(). */
typedef struct {
    const pat_str *items;
    size_t count;
    uint64_t reserved[4];
} pat_items;

typedef struct pat_list pat_list;

/* Makes a handle, without I/O. Returns NULL with PAT_EINVAL or PAT_ENOMEM. */
pat_list *pat_list_new(const pat_list_options *options, pat_error *err);

/* Frees the handle and leaves the data. NULL is ignored. */
void pat_list_free(pat_list *list);

/* Frees what items owns and zeroes it. Safe on NULL and on zero. */
void pat_items_clear(pat_items *items);

/* Adds an item, and gives the list's new length. */
PAT_MUST_USE pat_op pat_list_push(const pat_list *list, pat_str payload, int64_t *length);

/* Adds count items in this order, all or none, and gives the list's new length. */
PAT_MUST_USE pat_op pat_list_push_all(const pat_list *list, const pat_str *payloads, size_t count,
                                      int64_t *length);

/* Takes the oldest items, up to max. If there is none it waits up to wait_ms for one, and then
 * succeeds with a count of 0. A cancel or an interrupt ends the wait and loses nothing.
 * PAT_EINDOUBT means that the connection failed, and any items that were on their way are gone. */
PAT_MUST_USE pat_op pat_list_pop(const pat_list *list, size_t max, int64_t wait_ms, pat_items *out);

/* Counts the items. */
PAT_MUST_USE pat_op pat_list_length(const pat_list *list, int64_t *length);

PAT_END_DECLS
#endif
