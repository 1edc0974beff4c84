/* The messages and notices that wait for a subscriber's callbacks, in order. When the messages
 * exceed a size limit, the oldest are dropped. Notices are never dropped. */
#ifndef PAT__MESSAGE_QUEUE_H
#define PAT__MESSAGE_QUEUE_H

#include "core/list.h"
#include "core/text.h"

typedef enum {
    PAT__QUEUED_MESSAGE,
    PAT__QUEUED_CONFIRMED, /* Subscribed for the first time. */
    PAT__QUEUED_RESUMED,   /* Subscribed again, after a gap. */
    PAT__QUEUED_OVERFLOWED /* Messages were dropped. */
} pat__queued_kind;

typedef struct {
    pat__link link;
    pat__queued_kind kind;
    struct pat__message_source *source;
} pat__queued;

/* One subscription's state. Its three notices are embedded, so queueing one needs no memory and
 * each is in the queue at most once. */
typedef struct pat__message_source {
    pat__queued confirmed, resumed, overflowed;
    size_t message_count; /* In the queue. */
    int64_t dropped;      /* Since the last gap was reported. */
} pat__message_source;

typedef struct {
    pat__queued item;
    pat_str channel, payload;
} pat__queued_message;

typedef struct {
    pat__list front; /* Notices that are older than every item. */
    pat__list items;
    size_t bytes, max_bytes;
} pat__message_queue;

void pat__message_queue_init(pat__message_queue *queue, size_t max_bytes);
void pat__message_source_init(pat__message_source *source);

/* Appends one of a source's notices. If it is already queued, it moves to the end. */
void pat__message_queue_notify(pat__message_queue *queue, pat__queued *notice);

/* Copies a message, and makes room by dropping the oldest. Returns false if any was dropped. */
bool pat__message_queue_push(pat__message_queue *queue, pat__message_source *source,
                             pat_str channel, pat_str payload);

/* Removes the oldest item, or returns NULL. If it is a message, the caller frees it. */
pat__queued *pat__message_queue_pop(pat__message_queue *queue);

/* Discards a source's messages and notices. */
void pat__message_queue_purge(pat__message_queue *queue, pat__message_source *source);

#endif
