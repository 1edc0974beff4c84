/* The handle, which the subscriber reads too. */
#ifndef PAT__PUBSUB_INTERNAL_H
#define PAT__PUBSUB_INTERNAL_H

#include "core/handle.h"
#include "patterns/pubsub.h"

struct pat_pubsub {
    pat__handle handle;
    size_t max_payload;
    bool sharded;
};

#endif
