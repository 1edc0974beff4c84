/* app_loop - a libuv loop with one client, as an application of a service has. */
#ifndef SUPPORT_APP_LOOP_H
#define SUPPORT_APP_LOOP_H

#include "test.h"

extern pat_async *app_client;

/* The timeout defaults to PATIENCE_MS. */
void app_open(pat_client_options options);

/* Closes the client if it is open, runs the loop to its end and checks that nothing is left on it.
 */
void app_close(void);

/* Runs the loop for one turn, without blocking. Returns whether it has more to do. */
bool app_turn(void);

/* Runs the loop until it has nothing more to do. */
void app_drain(void);

/* Keeps the loop running, for when time is the subject. */
void app_run_for(int64_t ms);

#define APP_UNTIL(condition) WAIT_UNTIL(app_turns() && (condition))

/* Runs a few turns, and returns true. */
bool app_turns(void);

#endif
