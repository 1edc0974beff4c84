/* What a client knows of its servers. Its services run engines of their own on other threads, and
 * all of them read and update this one view. */
#ifndef PAT__VIEW_H
#define PAT__VIEW_H

#include "engine/routing/election.h"
#include "engine/routing/slot_map.h"

#include <pthread.h>
#include <stdatomic.h>

typedef struct {
    atomic_uint generation;  /* Grows when the primary or the slot map changes. */
    atomic_bool single_slot; /* A proxy wants all keys of a call in one slot. */

    pthread_mutex_t mutex; /* Guards the rest. */
    pat__primary primary;
    pat__slot_map *slot_map; /* NULL until a cluster has given one. */
} pat__view;

/* In a forked child, parent is the inherited view, and the new one starts from what that knows.
 * Otherwise it is NULL. */
void pat__view_init(pat__view *view, pat__view *parent);
void pat__view_destroy(pat__view *view);

/* Takes ownership of map. Returns whether it differs from the one before. */
bool pat__view_set_slot_map(pat__view *view, pat__slot_map *map);

/* A copy for the caller to free. NULL if there is none, or memory is out. */
pat__slot_map *pat__view_slot_map(pat__view *view);

/* Returns false if no sentinel has named one yet. */
bool pat__view_primary(pat__view *view, pat__address *address);

/* Applies pat__elect(). Returns true, and sets replaced, if one primary has replaced another. */
bool pat__view_elect(pat__view *view, const pat__ballot *ballot, pat__address *replaced);

#endif
