#include "engine/routing/view.h"

#include <stdlib.h>

void pat__view_init(pat__view *view, pat__view *parent) {
    *view = (pat__view){.mutex = PTHREAD_MUTEX_INITIALIZER};
    /* A thread that held the mutex at the fork does not exist here, and may have been half way. */
    if (!parent || pthread_mutex_trylock(&parent->mutex) != 0)
        return;
    view->generation = parent->generation;
    view->single_slot = parent->single_slot;
    view->primary = parent->primary;
    view->slot_map = pat__slot_map_copy(parent->slot_map);
    pthread_mutex_unlock(&parent->mutex);
}

void pat__view_destroy(pat__view *view) {
    pthread_mutex_destroy(&view->mutex);
    free(view->slot_map);
}

bool pat__view_set_slot_map(pat__view *view, pat__slot_map *map) {
    pthread_mutex_lock(&view->mutex);
    pat__slot_map *const old = view->slot_map;
    const bool changed = !old || !pat__slot_map_equal(old, map);
    view->slot_map = map;
    view->generation += changed;
    pthread_mutex_unlock(&view->mutex);
    free(old);
    return changed;
}

pat__slot_map *pat__view_slot_map(pat__view *view) {
    pthread_mutex_lock(&view->mutex);
    pat__slot_map *const copy = pat__slot_map_copy(view->slot_map);
    pthread_mutex_unlock(&view->mutex);
    return copy;
}

bool pat__view_primary(pat__view *view, pat__address *address) {
    pthread_mutex_lock(&view->mutex);
    const bool is_known = view->primary.is_known;
    *address = view->primary.address;
    pthread_mutex_unlock(&view->mutex);
    return is_known;
}

bool pat__view_elect(pat__view *view, const pat__ballot *ballot, pat__address *replaced) {
    pthread_mutex_lock(&view->mutex);
    const bool was_known = view->primary.is_known;
    *replaced = view->primary.address;
    const bool changed = pat__elect(&view->primary, ballot);
    view->generation += changed;
    pthread_mutex_unlock(&view->mutex);
    return changed && was_known;
}
