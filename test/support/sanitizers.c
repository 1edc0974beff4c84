/* ThreadSanitizer sees neither libuv's close(), a raw system call, nor the fcntl() that probes for
 * descriptors before a loop is made. When another thread is given the same numbers, it takes that
 * for a race. Only those calls are suppressed: naming libuv would hide every race in our callbacks.
 */
const char *__tsan_default_suppressions(void);

const char *__tsan_default_suppressions(void) {
    return "race:epoll_create1\n"
           "race:^uv_pipe$\n"
           "race:^uv_async_init$\n"
           "race:^pat__loop_open$\n";
}
