/* One server behind the proxy of a managed service, with either policy for hash tags. The calls of
 * server.h go straight to the server, so tests can still configure and inspect it. */
#include "proxy.h"
#include "topology.h"

#include <errno.h>
#include <signal.h>
#include <sys/prctl.h>
#include <unistd.h>

static _Noreturn void serve(const server *target, tag_policy policy, int port_pipe) {
    proxy *service = proxy_start(target);
    proxy_manage(service, policy);
    const int port = proxy_port(service);
    if (write(port_pipe, &port, sizeof port) != sizeof port)
        _exit(1);
    for (;;)
        pause();
}

/* The proxy gets a process of its own, because the one that starts a deployment forks the tests. */
static void start_with(deployment *d, tag_policy policy) {
    const server *target = deployment_add(d, NULL);
    const pid_t parent = getpid();
    int ends[2], port;
    if (pipe(ends) != 0 || (d->proxy_pid = fork()) < 0)
        fatal("cannot start the proxy's process: %s", strerror(errno));
    if (d->proxy_pid == 0) {
        fatal_hook = NULL;
        if (prctl(PR_SET_PDEATHSIG, SIGKILL) != 0 || getppid() != parent)
            _exit(1);
        serve(target, policy, ends[1]);
    }
    close(ends[1]);
    if (read(ends[0], &port, sizeof port) != sizeof port)
        fatal("the proxy did not start");
    close(ends[0]);
    d->options.url = text("redis://127.0.0.1:%d", port);
}

static void start_first_brace(deployment *d) {
    start_with(d, TAG_TO_FIRST_BRACE);
}

static void start_last_brace(deployment *d) {
    start_with(d, TAG_TO_LAST_BRACE);
}

TOPOLOGY(managed, .start = start_first_brace)
TOPOLOGY(managed_last_brace, .start = start_last_brace)
