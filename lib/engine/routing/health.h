/* One server's health: a breaker for all commands, a breaker for writes, and the probes that close
 * them. */
#ifndef PAT__NODE_HEALTH_H
#define PAT__NODE_HEALTH_H

#include "engine/routing/breaker.h"
#include "engine/routing/probe.h"

typedef struct pat__health pat__health;

/* A probe has closed this breaker. */
typedef void pat__recovered_fn(pat__health *health, pat__breaker *breaker);

struct pat__health {
    pat__breaker all, writes;
    pat__recovered_fn *recovered;
    pat__probe probe;
    pat__probe long_probe; /* Has the whole timeout, in case the server is only slow. */
    struct {
        const pat__op_kind *kind; /* Of the latest write that it refused. NULL if it is not full. */
        int64_t since_ms;
        bool is_reported;
    } full;
    pat__timer timer;
    int64_t last_command_ms; /* The owner sets it. Probing pauses while no commands come. */
    int64_t last_tended_ms, tended_since_ms;
};

void pat__health_init(pat__health *health, pat__reactor *reactor, const pat__address *address,
                      pat__recovered_fn *recovered);
void pat__health_destroy(pat__health *health);

/* Whether a server that refuses writes would refuse this command. */
static inline bool pat__needs_writable(const pat__command *command) {
    return command->effect.writes && !command->publishes;
}

/* The breaker that is in the command's way, or NULL. */
static inline pat__breaker *pat__health_obstacle(pat__health *health, const pat__command *command) {
    if (!pat__breaker_passes(&health->all))
        return &health->all;
    return pat__needs_writable(command) && !pat__breaker_passes(&health->writes) ? &health->writes
                                                                                 : NULL;
}

/* Notes the answer to a write; error is NULL unless it was refused. A server that is out of memory
 * refuses at once, and still takes the writes that free some, so no breaker stops them. But if it
 * stays full for a whole timeout, that is reported as an outage for writes. */
void pat__health_watch_memory(pat__health *health, const pat__command *write,
                              const redisReply *error);

/* Call it in each turn. It starts and stops probes, and returns whether it is probing. */
bool pat__health_tend(pat__health *health);

#endif
