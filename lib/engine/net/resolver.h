/* Resolving a host name without blocking the loop.
 *
 * Each lookup has a thread of its own. libuv's pool is not used: once it has started, a forked
 * child joins its absent threads in exit(), and may crash. Nor could a loop close while a lookup
 * hung there. */
#ifndef PAT__RESOLVER_H
#define PAT__RESOLVER_H

#include "engine/net/connection.h"

#include <netdb.h>

typedef struct pat__resolver pat__resolver;

/* status is getaddrinfo()'s. The callee frees found. The resolver must not be used again. */
typedef void pat__resolved_fn(pat__connection *connection, int status, struct addrinfo *found);

/* getaddrinfo() for a stream to address. It blocks, unless flags has AI_NUMERICHOST. */
int pat__resolve(const pat__address *address, int flags, struct addrinfo **found);

/* Looks up the connection's address, and calls done later, on the loop. Returns NULL if memory or
 * threads are out. */
pat__resolver *pat__resolver_start(pat__connection *connection, pat__resolved_fn *done);

/* Abandons the lookup, without waiting for it. NULL is ignored. */
void pat__resolver_stop(pat__resolver *resolver);

#endif
