/* The calls on a connection that await their replies, oldest first. */
#ifndef PAT__SENT_CALLS_H
#define PAT__SENT_CALLS_H

#include "engine/pipeline/call.h"

struct pat__pipeline;

/* Gets the reply to a call of the engine's own, in call->reply, which it must not keep. */
typedef void pat__reply_fn(struct pat__pipeline *pipeline, const pat__server_call *call);

typedef struct {
    pat__server_call call;
    pat__reply_fn *on_reply; /* For a call that answers no commands. May be NULL. */
    uint32_t script_epoch;   /* The script cache's, when it was sent. */
    bool has_preamble;       /* The reply to ASKING or SCRIPT LOAD comes before the call's own. */
} pat__sent_call;

/* A ring buffer. Zeroed, it is empty. */
typedef struct {
    pat__sent_call *items;
    size_t first, count, capacity;
} pat__sent_calls;

/* Returns false if memory is out. */
bool pat__sent_calls_push(pat__sent_calls *calls, const pat__sent_call *call);

static inline pat__sent_call *pat__sent_call_at(const pat__sent_calls *calls, size_t index) {
    return &calls->items[(calls->first + index) & (calls->capacity - 1)];
}

/* NULL if there is none. It stays valid until the next push, pop or clear. */
static inline pat__sent_call *pat__sent_calls_oldest(const pat__sent_calls *calls) {
    return calls->count > 0 ? &calls->items[calls->first] : NULL;
}

/* Removes the oldest call. Its reply is the caller's to free. */
void pat__sent_calls_pop(pat__sent_calls *calls);

/* Frees all calls, and their replies. */
void pat__sent_calls_clear(pat__sent_calls *calls);

#endif
