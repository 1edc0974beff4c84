/* pubsub - publishes messages to whoever is subscribed at that moment.
 *
 * Nothing is stored, so delivery is at most once. Channel names are exact, and are shared by all
 * databases of a server. subscriber.h receives. */
#ifndef PATTERNS_PUBSUB_H
#define PATTERNS_PUBSUB_H

#include "core.h"

PAT_BEGIN_DECLS

/* Which of the server's two sets of channels to use. Publishers and subscribers must agree, since
 * no message passes between the sets, with or without a cluster.
 *
 * The default is that of PUBLISH, SUBSCRIBE and PSUBSCRIBE. A cluster copies each such message to
 * all its nodes. */
typedef struct {
    bool sharded; /* SPUBLISH and SSUBSCRIBE: a message stays in one shard. It has no patterns. */
    int64_t max_payload; /* Bytes in a message that is published. Default 1,048,576. */
    uint64_t reserved[16];
} pat_pubsub_options;

typedef struct pat_pubsub pat_pubsub;

/* Makes a handle, without I/O; options may be NULL. Returns NULL with PAT_EINVAL or PAT_ENOMEM. */
pat_pubsub *pat_pubsub_new(const pat_pubsub_options *options, pat_error *err);

/* Frees the handle. NULL is ignored. */
void pat_pubsub_free(pat_pubsub *pubsub);

/* Sends payload to channel, and counts the subscriptions that the server passed it to. Subscribers
 * on one client share a subscription, and a cluster counts only those on one node. */
PAT_MUST_USE pat_op pat_pubsub_publish(const pat_pubsub *pubsub, pat_str channel, pat_str payload,
                                       int64_t *receivers);

PAT_END_DECLS
#endif
