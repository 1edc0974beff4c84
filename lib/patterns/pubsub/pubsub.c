#include "patterns/pubsub/internal.h"

#include "core/payload.h"

pat_pubsub *pat_pubsub_new(const pat_pubsub_options *options, pat_error *err) {
    static const pat_pubsub_options defaults;
    size_t max_payload;
    options = options ? options : &defaults;
    if (!PAT__OPTIONS_GIVEN(options, err) ||
        !pat__option_payload(options->max_payload, &max_payload, err))
        return NULL;
    pat_pubsub *const pubsub = pat__handle_exact(sizeof *pubsub, 0, "pubsub", err);
    if (pubsub) {
        pubsub->max_payload = max_payload;
        pubsub->sharded = options->sharded;
    }
    return pubsub;
}

void pat_pubsub_free(pat_pubsub *pubsub) {
    pat__handle_release(pubsub);
}

pat_op pat_pubsub_publish(const pat_pubsub *pubsub, pat_str channel, pat_str payload,
                          int64_t *receivers) {
    static const pat__op_kind kind = {.name = "pubsub_publish",
                                      .handle = "pubsub",
                                      .out_size = sizeof *receivers,
                                      .step = pat__step_count};
    pat__op *const op = pat__op_new(&kind, pubsub, receivers);
    if (pat__op_ok(op) && pat__check_subject(op, "channel", channel) &&
        pat__check_payload(op, payload, pubsub->max_payload)) {
        op->is_barrier = true; /* It may announce any earlier write. */
        pat__send(op, PAT_WRITES, pubsub->sharded ? "SPUBLISH" : "PUBLISH");
        /* Any node would take a PUBLISH, but only one node keeps a channel's messages in order. */
        PAT__KEY(op, channel);
        PAT__ARG(op, payload);
        pat__mark_publish(op);
    }
    return pat__op_ready(op);
}
