/* Fusion: sorts the commands that wait for a connection into groups, each of which becomes one call
 * to the server. It never waits for more commands.
 *
 * A command joins an earlier group only if that keeps the order on each of its keys: it does not
 * pass a write to one of them, and a write does not pass a read either. Nothing passes a command
 * whose keys are not all known. */
#ifndef PAT__FUSION_H
#define PAT__FUSION_H

#include "core/rewrite.h"

enum { PAT__MAX_GROUPS = 256, PAT__PLAN_COMMANDS = 1024, PAT__PLAN_KEYS = 4096 };

typedef struct {
    pat__list commands;
    size_t count, words, bytes;
} pat__group;

/* Working memory for pat__fuse(). It must start out zeroed, and can then be used again. */
typedef struct {
    pat__group groups[PAT__MAX_GROUPS];
    size_t group_count;

    /* Private. */
    size_t first_open;                   /* No command may join a group before this one. */
    uint8_t candidates[PAT__MAX_GROUPS]; /* The latest group of each kind, by a hash of the kind. */
    struct pat__placement {
        const pat__command *command;
        uint8_t group;
    } placements[PAT__PLAN_COMMANDS];
    size_t placed, indexed; /* Placements made, and those whose keys are in the table. */
    struct pat__key_use {
        uint32_t hash;
        uint16_t generation; /* The entry is empty unless this is the plan's. */
        uint8_t last_read, last_write;
    } keys[PAT__PLAN_KEYS];
    size_t key_count;
    uint16_t generation;
} pat__plan;

/* Moves commands from the front of queue into the plan's groups, until the plan is full. If
 * deferred is given, commands that need a dedicated connection go there instead. */
void pat__fuse(pat__plan *plan, pat__list *queue, pat__list *deferred);

#endif
