/* crew - child processes that do one job over and over, and are replaced when they are killed. */
#ifndef CAMPAIGN_CREW_H
#define CAMPAIGN_CREW_H

#include "campaign.h"

typedef struct crew crew;

/* Zeroed memory that the children share. It lasts until the test ends. */
void *shared_memory(size_t size);

/* A child's whole life: it must not return. */
typedef void crew_work(const campaign *c, rng *random);

/* Call it from begin, while forking is safe. */
crew *crew_start(const campaign *c, size_t count, crew_work *work);

/* Kills one child, and freezes another for a while. */
void crew_strike(crew *team, rng *random, int64_t pause_ms);

/* Kills them all. Fatal if one ever ended by itself. */
void crew_stop(crew *team);

#endif
