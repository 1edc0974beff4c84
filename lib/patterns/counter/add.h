/* What add.c shares with merge.c. */
#ifndef PAT__COUNTER_ADD_H
#define PAT__COUNTER_ADD_H

#include "patterns/counter/handle.h"

/* The operation of pat_counter_add(). */
typedef struct {
    pat__op op;
    int64_t delta;
    int64_t expiry; /* See pat__expiry(). */
} pat__add_op;

/* The rewrite function of its command. If the group has several adds for each counter, it sends one
 * item for each counter. */
pat__rewrite_fn pat__counter_merge_adds;

#endif
