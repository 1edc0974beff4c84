/* What services need of a blocking client. */
#ifndef PAT__CLIENT_H
#define PAT__CLIENT_H

#include "engine/config.h"

pat__config *pat__client_config(const pat_client *client);

#endif
