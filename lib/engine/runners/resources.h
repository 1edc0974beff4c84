/* What all engines of one client share, whichever thread they run on: its options and secrets, its
 * statistics and events, and its view of the servers. */
#ifndef PAT__RESOURCES_H
#define PAT__RESOURCES_H

#include "engine/net/config.h"
#include "engine/net/monitor.h"
#include "engine/net/secrets.h"
#include "engine/routing/view.h"

typedef struct {
    atomic_size_t references;
    pat__config *config;
    pat__monitor monitor;
    pat__secrets secrets;
    pat__view view;
} pat__resources;

/* Takes a reference to config. In a forked child, inherited is the parent's; otherwise it is NULL.
 * Returns NULL if memory is out. */
pat__resources *pat__resources_new(pat__config *config, pat__resources *inherited);

pat__resources *pat__resources_retain(pat__resources *resources);

/* NULL is ignored. */
void pat__resources_release(pat__resources *resources);

#endif
