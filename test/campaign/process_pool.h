/* process_pool - child processes that do one job over and over, and are replaced when they are
 * killed. */
#ifndef CAMPAIGN_PROCESS_POOL_H
#define CAMPAIGN_PROCESS_POOL_H

#include "campaign.h"

typedef struct process_pool process_pool;

/* Zeroed memory that the children share. It lasts until the test ends. */
void *shared_memory(size_t size);

/* What a child runs. It must not return. */
typedef void pool_work(const campaign *c, rng *random);

/* Call it from begin, while forking is safe. */
process_pool *pool_start(const campaign *c, size_t count, pool_work *work);

/* Kills one child, and freezes another for a while. */
void pool_disrupt(process_pool *pool, rng *random, int64_t pause_ms);

/* Kills them all. Fatal if one ever ended by itself. */
void pool_stop(process_pool *pool);

#endif
