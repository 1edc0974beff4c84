#include "engine/pipeline/sent_calls.h"

#include <stdlib.h>

enum { FIRST_CAPACITY = 8, KEPT_CAPACITY = 1024 }; /* Every capacity is a power of two. */

static bool grow(pat__sent_calls *calls) {
    const size_t capacity = calls->capacity ? calls->capacity * 2 : FIRST_CAPACITY;
    pat__sent_call *const items = malloc(capacity * sizeof *items);
    if (!items)
        return false;
    for (size_t i = 0; i < calls->count; i++)
        items[i] = *pat__sent_call_at(calls, i);
    free(calls->items);
    *calls = (pat__sent_calls){.items = items, .count = calls->count, .capacity = capacity};
    return true;
}

bool pat__sent_calls_push(pat__sent_calls *calls, const pat__sent_call *call) {
    if (calls->count == calls->capacity && !grow(calls))
        return false;
    *pat__sent_call_at(calls, calls->count++) = *call;
    return true;
}

void pat__sent_calls_pop(pat__sent_calls *calls) {
    calls->first = (calls->first + 1) & (calls->capacity - 1);
    if (--calls->count == 0 && calls->capacity > KEPT_CAPACITY)
        pat__sent_calls_clear(calls);
}

void pat__sent_calls_clear(pat__sent_calls *calls) {
    for (size_t i = 0; i < calls->count; i++)
        pat__call_clear(&pat__sent_call_at(calls, i)->call);
    free(calls->items);
    *calls = (pat__sent_calls){0};
}
