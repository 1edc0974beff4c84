#include "engine/runners/loop.h"

#include "core/error.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

/* The standard three, and then more than a new loop opens. */
enum { PROBED_DESCRIPTORS = 3 + 8 };

/* libuv aborts the process if a loop gets descriptor 0, 1 or 2, or if descriptors run out in the
 * first loop that is made. So we see that there are enough, and hold the low ones meanwhile. */
bool pat__loop_open(uv_loop_t *loop, uv_async_t *wakeup, uv_async_cb on_wakeup, pat_error *err) {
    int probes[PROBED_DESCRIPTORS], count = 0, status = 0;
    while (count < PROBED_DESCRIPTORS && status == 0) {
        probes[count] = count == 0 ? socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0)
                                   : fcntl(probes[0], F_DUPFD_CLOEXEC, 0);
        if (probes[count] < 0)
            status = -errno;
        else
            count++;
    }
    for (int i = 0; i < count; i++)
        if (probes[i] > STDERR_FILENO)
            close(probes[i]);
    if (status == 0 && (status = uv_loop_init(loop)) == 0 &&
        (status = uv_async_init(loop, wakeup, on_wakeup)) != 0)
        uv_loop_close(loop);
    for (int i = 0; i < count; i++)
        if (probes[i] <= STDERR_FILENO)
            close(probes[i]);

    char text[64];
    return status == 0 ||
           pat__error(err, status == UV_ENOMEM ? PAT_ENOMEM : PAT_EUNAVAILABLE,
                      "cannot make an event loop: %s", uv_strerror_r(status, text, sizeof text));
}

void pat__loop_close(uv_loop_t *loop, uv_async_t *wakeup) {
    uv_close((uv_handle_t *)wakeup, NULL);
    while (uv_run(loop, UV_RUN_DEFAULT) != 0)
        continue;
    uv_loop_close(loop);
}
