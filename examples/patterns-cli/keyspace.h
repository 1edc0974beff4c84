/* Finding and reading keys without a handle, on any topology. */
#ifndef CLI_KEYSPACE_H
#define CLI_KEYSPACE_H

#include <hiredis.h>
#include <patterns.h>

/* key lasts until the function returns. */
typedef void key_fn(pat_str key, void *arg);

/* Visits the keys that start with prefix, on all primaries. A key may be visited twice. */
pat_status scan_keys(pat_client *db, const char *prefix, key_fn *visit, void *arg, pat_error *err);

/* The cluster slot of a key. */
int key_slot(pat_str key);

/* Runs a command such as "GET" on key, and reports a failure. Returns the exit code. */
int read_key(pat_client *db, const char *verb, pat_str key, redisReply **reply);

/* The same for the time to live, which is negative if the key is absent or does not expire. */
int read_ttl(pat_client *db, pat_str key, int64_t *ttl_ms);

/* Its ptr is NULL unless the reply is a string. */
pat_str text_of(const redisReply *reply);

#endif
