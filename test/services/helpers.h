/* A server of the test's own, with a proxy for the services' client to go through. */
#ifndef SERVICES_HELPERS_H
#define SERVICES_HELPERS_H

#include "support/app_loop.h"

extern server *redis;
extern proxy *wire;
extern pat_client *direct; /* Goes past the proxy. */

void servers_setup(void);

/* Also closes the application's client. */
void servers_teardown(void);

/* An on_error for services that must have none. */
void fail_at_error(const pat_error *error, void *arg);

#endif
