/* What services need of a blocking client. */
#ifndef PAT__CLIENT_H
#define PAT__CLIENT_H

#include "engine/net/config.h"

pat__config *pat__client_config(const pat_client *client);

bool pat__client_interrupted(const pat_client *client);

/* A descriptor, the client's own, that is readable while the client is interrupted. -1 on failure.
 */
int pat__client_interrupt_fd(pat_client *client, pat_error *err);

#endif
