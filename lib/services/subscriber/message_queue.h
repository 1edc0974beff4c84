/* What waits for a subscriber's callbacks, in order and within a bound. */
#ifndef PAT__MESSAGE_QUEUE_H
#define PAT__MESSAGE_QUEUE_H

#include "core/list.h"
#include "core/text.h"

typedef enum {
    PAT__QUEUED_MESSAGE,
    PAT__QUEUED_CONFIRMED,
    PAT__QUEUED_RESUMED,
    PAT__QUEUED_OVERFLOWED
} pat__queued_kind;

typedef struct {
    pat__link link;
    pat__queued_kind kind;
    struct pat__message_source *source;
} pat__queued;

/* A subscription's part. Its notices are built in, so that they cannot fail or pile up. */
typedef struct pat__message_source {
    pat__queued confirmed, resumed, overflowed;
    size_t message_count; /* That wait. */
    int64_t dropped;
} pat__message_source;

typedef struct {
    pat__queued item;
    pat_str channel, payload;
} pat__queued_message;

typedef struct {
    pat__list front; /* Notices whose place among the letters has been dropped. */
    pat__list items;
    size_t bytes, max_bytes;
} pat__message_queue;

void pat__message_queue_init(pat__message_queue *queue, size_t max_bytes);
void pat__message_source_init(pat__message_source *source);

/* Puts a sender's notice last, even if it waits already. */
void pat__message_queue_notify(pat__message_queue *queue, pat__queued *notice);

/* Copies a message, and makes room by dropping the oldest. Returns false if any was dropped. */
bool pat__message_queue_push(pat__message_queue *queue, pat__message_source *source,
                             pat_str channel, pat_str payload);

/* Takes the oldest mail, or returns NULL. The caller frees a letter. */
pat__queued *pat__message_queue_pop(pat__message_queue *queue);

/* Throws away all of a sender's mail. */
void pat__message_queue_purge(pat__message_queue *queue, pat__message_source *source);

#endif
