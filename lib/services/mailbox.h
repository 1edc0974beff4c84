/* What waits for a subscriber's callbacks, in order and within a bound. */
#ifndef PAT__MAILBOX_H
#define PAT__MAILBOX_H

#include "core/list.h"
#include "core/text.h"

typedef enum { PAT__LETTER, PAT__CONFIRMED, PAT__RESUMED, PAT__OVERFLOWED } pat__mail_kind;

typedef struct {
    pat__link link;
    pat__mail_kind kind;
    struct pat__sender *sender;
} pat__mail;

/* A subscription's part. Its notices are built in, so that they cannot fail or pile up. */
typedef struct pat__sender {
    pat__mail confirmed, resumed, overflowed;
    size_t letters; /* That wait. */
    int64_t dropped;
} pat__sender;

typedef struct {
    pat__mail mail;
    pat_str channel, payload;
} pat__letter;

typedef struct {
    pat__list overdue; /* Notices whose place among the letters has been dropped. */
    pat__list waiting;
    size_t bytes, max_bytes;
} pat__mailbox;

void pat__mailbox_init(pat__mailbox *box, size_t max_bytes);
void pat__sender_init(pat__sender *sender);

/* Puts a sender's notice last, even if it waits already. */
void pat__mailbox_notify(pat__mailbox *box, pat__mail *notice);

/* Copies a message, and makes room by dropping the oldest. Returns false if any was dropped. */
bool pat__mailbox_post(pat__mailbox *box, pat__sender *sender, pat_str channel, pat_str payload);

/* Takes the oldest mail, or returns NULL. The caller frees a letter. */
pat__mail *pat__mailbox_take(pat__mailbox *box);

/* Throws away all of a sender's mail. */
void pat__mailbox_forget(pat__mailbox *box, pat__sender *sender);

#endif
