/* The memory of the entries that a consumer holds. */
#include "services/consumer/state.h"

#include <stdlib.h>

bool pat__consumer_hold(pat_consumer *self, pat_stream_entries *entries, bool redelivered) {
    const size_t count = entries->count;
    pat__entry_batch *const batch =
        count ? malloc(sizeof *batch + count * sizeof(pat__held_entry)) : NULL;
    if (!batch) {
        pat_stream_entries_clear(entries);
        return count == 0;
    }
    if (!pat__consumer_has_unfinished(self))
        pat__consumer_postpone_renewal(self);
    batch->entries = *entries;
    batch->references = count;
    *entries = (pat_stream_entries){0};
    /* Appending to a link, as if it were a list, inserts before it. */
    pat__link *const before = redelivered ? self->ready.next : &self->ready;
    for (size_t i = 0; i < count; i++) {
        batch->held[i] = (pat__held_entry){.batch = batch, .entry = &batch->entries.entries[i]};
        pat__list_init(&batch->held[i].link);
        pat__list_move(before, &batch->held[i].link);
    }
    self->held_count += count;
    return true;
}

void pat__consumer_release(pat_consumer *self, pat__held_entry *held) {
    pat__entry_batch *const batch = held->batch;
    pat__list_remove(&held->link);
    self->held_count--;
    if (--batch->references > 0)
        return;
    pat_stream_entries_clear(&batch->entries);
    free(batch);
}
