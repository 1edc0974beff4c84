/* The calls on a connection that await their replies, oldest first. */
#ifndef PAT__SENT_CALLS_H
#define PAT__SENT_CALLS_H

#include "engine/pipeline/call.h"

typedef struct {
    pat__server_call call;
    uint32_t script_epoch; /* The script cache's, when it was sent. */
    bool has_preamble;     /* The reply to ASKING or SCRIPT LOAD comes before the call's own. */
    bool is_trial;         /* It only tries its form (trials.h), and answers no command. */
} pat__sent_call;

/* A ring buffer. Zeroed, it is empty. */
typedef struct {
    pat__sent_call *items;
    size_t first, count, capacity;
} pat__sent_calls;

/* Returns false if memory is out. */
bool pat__sent_calls_push(pat__sent_calls *calls, const pat__sent_call *call);

/* NULL if there is none. It stays valid until the next push, pop or clear. */
static inline pat__sent_call *pat__sent_calls_oldest(const pat__sent_calls *calls) {
    return calls->count > 0 ? &calls->items[calls->first] : NULL;
}

/* Removes the oldest call. Its reply is the caller's to free. */
void pat__sent_calls_pop(pat__sent_calls *calls);

/* Frees all calls, and their replies. */
void pat__sent_calls_clear(pat__sent_calls *calls);

#endif
