/* fixture - servers and a client for the suite of a pattern, which never learns the topology.
 *
 * A file asks for it with DEPLOYMENT_FIXTURE (test.h). The deployment that TOPOLOGY names (default:
 * single) starts once per program. Each test finds it without keys, scripts, statistics or a memory
 * limit. Its tests must not stop its servers: those that need to, start their own. */
#ifndef SUPPORT_FIXTURE_H
#define SUPPORT_FIXTURE_H

#include "topology.h"

/* A client of the deployment, new for each test. */
extern pat_client *db;

/* The options that db was made with, for making more clients. The timeout is PATIENCE_MS. */
pat_client_options db_options(void);

/* The primary that holds key, for the calls of server.h:
 *
 *     server_integer(db_owner(key), "PTTL %b", key.ptr, key.len) */
server *db_owner(pat_str key);

/* Runs a command, in hiredis's format, on every primary. An error reply is fatal. */
void db_do(const char *format, ...);

/* server_calls(), summed over the primaries. */
int64_t db_calls(const char *command);

/* server_set_full() on every primary. */
void db_set_full(bool full);

/* Keys in byte order. They last until the test ends. */
typedef struct {
    const pat_str *keys;
    size_t count;
} key_list;

/* Lists the keys that start with prefix, on all primaries. */
key_list db_keys(const char *prefix);

/* Returns the key that starts with prefix. Fatal unless there is exactly one. */
pat_str db_only_key(const char *prefix);

/* Milliseconds until key expires: -1 if it never does, -2 if it is absent. */
int64_t db_ttl_ms(pat_str key);

/* Whether db has the limits of managed.h. A test that needs what those forbid begins with
 * SKIP_UNLESS(!db_is_managed()). */
bool db_is_managed(void);

/* Whether a hash tag ends at a key's last }, so that a } in a subject changes its slot. */
bool db_tags_end_at_last_brace(void);

/* A new client of the deployment, whose user may do everything except as the space-separated ACL
 * rules say. The user lasts until this is called again. */
pat_client *db_client_with(const char *rules);

/* The deployment itself, for a file that has chosen its topology with TOPOLOGY_FIXTURE. */
const deployment *db_deployment(void);

/* For the runner. */
void fixture_choose(const char *topology_name);
const char *fixture_topology(void);
void fixture_start(void);
void fixture_stop(void);
void fixture_setup(void);
void fixture_teardown(void);

#endif
