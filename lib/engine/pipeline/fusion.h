/* Grouping waiting commands into calls. */
#ifndef PAT__FUSION_H
#define PAT__FUSION_H

#include "core/command.h"

enum { PAT__MAX_FUSED = 128, PAT__MAX_PLANNED = 256 };

/* One command to the server: a single one, or several calls of a batch script. */
typedef struct {
    pat__list commands;
    size_t count, bytes;
} pat__planned;

/* Moves commands from the front of queue into up to PAT__MAX_PLANNED calls, and returns how many
 * calls. A command joins an earlier call only if nothing in its lane lies between them. If aside is
 * given, commands that need a connection of their own go there instead. */
size_t pat__fuse(pat__list *queue, pat__list *aside, pat__planned *calls);

#endif
