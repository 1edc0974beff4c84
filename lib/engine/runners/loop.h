/* A libuv loop of the library's own. */
#ifndef PAT__LOOP_H
#define PAT__LOOP_H

#include "patterns/core.h"

#include <uv.h>

/* Initialises the loop and a handle that wakes it from other threads. */
bool pat__loop_open(uv_loop_t *loop, uv_async_t *wakeup, uv_async_cb on_wakeup, pat_error *err);

/* Closes the handle, runs the loop until all else has closed too, and closes the loop. */
void pat__loop_close(uv_loop_t *loop, uv_async_t *wakeup);

#endif
