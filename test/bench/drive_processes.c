/* The driver that runs another in several processes, as a prefork server does. */
#include "round.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

/* Nothing is written to these pipes. A reader goes on once every writer has closed its end, which
 * also happens when a writer dies. */
static int ready[2], started[2];

static void await_close(int fd) {
    char byte;
    while (read(fd, &byte, 1) < 0 && errno == EINTR)
        continue;
    close(fd);
}

static void await_start(void) {
    close(ready[1]);
    await_close(started[0]);
}

static _Noreturn void run_child(const bench_side *each, bench_round *round) {
    close(ready[0]);
    close(started[1]);
    bench_round_join(await_start);
    each->drive(each, round);
    _exit(EXIT_SUCCESS);
}

static void drive_processes(const bench_side *side, bench_round *round) {
    pid_t *children = allocate(side->width * sizeof *children);
    if (pipe(ready) != 0 || pipe(started) != 0)
        fatal("cannot make a pipe: %s", strerror(errno));
    for (size_t i = 0; i < side->width; i++) {
        children[i] = fork();
        if (children[i] < 0)
            fatal("cannot fork: %s", strerror(errno));
        if (children[i] == 0)
            run_child(side->work, round);
    }
    close(ready[1]);
    close(started[0]);

    await_close(ready[0]);
    bench_round_start(round);
    close(started[1]);
    for (size_t i = 0; i < side->width; i++) {
        int status;
        if (waitpid(children[i], &status, 0) != children[i] || status != 0)
            fatal("a process of %s failed", side->label);
    }
    bench_round_stop(round);
    free(children);
}

bench_side bench_in_processes(size_t count, const bench_side *each) {
    return (bench_side){each->label, drive_processes, count, each, NULL, NULL};
}
