/* Resolving a host name without blocking the loop.
 *
 * Each lookup has a thread of its own. libuv's pool is not used: once it has started, a forked
 * child joins its absent threads in exit(), and may crash. Nor could a loop close while a lookup
 * hung there. */
#ifndef PAT__LOOKUP_H
#define PAT__LOOKUP_H

#include "engine/net/connection.h"

#include <netdb.h>

typedef struct pat__lookup pat__lookup;

/* status is getaddrinfo()'s. The callee frees found. The lookup is gone. */
typedef void pat__lookup_fn(pat__connection *connection, int status, struct addrinfo *found);

/* getaddrinfo() for a stream to address. It blocks, unless flags has AI_NUMERICHOST. */
int pat__resolve(const pat__address *address, int flags, struct addrinfo **found);

/* Looks up the connection's address, and calls done later, on the loop. Returns NULL if memory or
 * threads are out. */
pat__lookup *pat__lookup_start(pat__connection *connection, pat__lookup_fn *done);

/* Gives the lookup up, without waiting for it. NULL is ignored. */
void pat__lookup_stop(pat__lookup *lookup);

#endif
