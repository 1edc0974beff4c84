/* What services need of a blocking client. */
#ifndef PAT__CLIENT_H
#define PAT__CLIENT_H

#include "engine/runners/resources.h"

pat__config *pat__client_config(const pat_client *client);

/* What an engine needs to work for the client. The client keeps its reference. NULL if memory is
 * out. */
pat__resources *pat__client_resources(pat_client *client, pat_error *err);

/* Whether the calling thread is inside the client's on_event. The second fails with PAT_EINVAL if
 * it is. */
bool pat__client_in_event(const pat_client *client);
bool pat__client_check_not_in_event(const pat_client *client, pat_error *err);

bool pat__client_interrupted(const pat_client *client);

/* A descriptor, the client's own, that is readable while the client is interrupted. -1 on failure.
 */
int pat__client_interrupt_fd(pat_client *client, pat_error *err);

/* State that lib/services keeps for a client. pat_client_free() calls release. */
typedef struct pat__client_extension {
    void (*release)(struct pat__client_extension *extension);
} pat__client_extension;

/* Where the client keeps its extension; NULL at first. Change it only by compare-and-swap. */
pat__client_extension *_Atomic *pat__client_extension_slot(pat_client *client);

#endif
