/* Getting commands to the right node, the first time and again. */
#ifndef PAT__ROUTE_H
#define PAT__ROUTE_H

#include "engine/runners/engine.h"

/* Hands all commands that are on their way to their nodes, those that came back first. */
void pat__route(pat__engine *engine);

typedef enum { PAT__AT_ONCE, PAT__LATER } pat__when;

/* Sends again a command that was refused or lost, unless its operation was cancelled meanwhile. The
 * engine's last_refusal says why. */
void pat__retry(pat__engine *engine, pat__command *command, pat__when when);
void pat__redirect_to(pat__node *node, pat__command *command, bool asking);

/* Take back commands that were never sent, to route them at once or after a pause. */
void pat__return_all(pat__engine *engine, pat__list *commands);
void pat__delay_all(pat__engine *engine, pat__list *commands);

#endif
