/* The router takes commands from the scheduler and gets each to the right node, the first time and
 * again. It is the whole routing layer, as the layers above see it. */
#ifndef PAT__ROUTER_H
#define PAT__ROUTER_H

#include "engine/routing/cluster.h"
#include "engine/routing/sentinel.h"

typedef struct pat__router pat__router;

/* Told when a node is silent or has been replaced. */
typedef void pat__node_observer_fn(void *arg, const pat__address *address, pat__node_event event);

struct pat__router {
    pat__reactor *reactor;
    pat__list returned, fresh; /* Commands to route, in this order. */
    pat__list backing_off;
    pat__list later_publishes; /* Held until earlier ones have followed their slot. */
    pat__timer backoff_timer, publish_timer;
    pat__node_observer_fn *observer;
    void *observer_arg;

    pat__cluster cluster;
    pat__sentinel sentinel;
    pat__topology topology;
};

/* router must be zeroed. view must outlive it. */
void pat__router_init(pat__router *router, pat__reactor *reactor, pat__view *view);

/* No operation may be running. */
void pat__router_close(pat__router *router);

/* Takes a command that has just been built. The next turn routes it. */
static inline void pat__router_submit(pat__router *router, pat__command *command) {
    pat__list_init(&command->link);
    pat__command_move(command, PAT__UNROUTED, &router->fresh);
}

/* The router's two stages of a turn: hand the commands to their nodes, and then have the nodes send
 * them. is_busy says whether the engine has work, and so should keep up with failovers. */
void pat__router_route(pat__router *router);
void pat__router_flush(pat__router *router, bool is_busy);

/* Whether it is known where commands go. If not, the next flush sets out to learn it. */
bool pat__router_can_route(pat__router *router);

/* Whether a reply is due on any shared connection. */
bool pat__router_expects_reply(const pat__router *router);

#endif
