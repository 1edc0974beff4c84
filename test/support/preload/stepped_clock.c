/* Preloaded into a server: adds an offset to its wall clock. The offset is an int64_t of
 * microseconds in the file that STEPPED_CLOCK_FILE names, and may change at any time. */
#include <fcntl.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <time.h>
#include <unistd.h>

static const _Atomic int64_t *offset_us;

__attribute__((constructor)) static void map_offset(void) {
    const char *const path = getenv("STEPPED_CLOCK_FILE");
    const int fd = path ? open(path, O_RDONLY | O_CLOEXEC) : -1;
    const void *const mapped = mmap(NULL, sizeof *offset_us, PROT_READ, MAP_SHARED, fd, 0);
    if (mapped == MAP_FAILED)
        abort();
    close(fd);
    offset_us = mapped;
}

static int64_t wall_clock_us(void) {
    struct timespec now;
    syscall(SYS_clock_gettime, CLOCK_REALTIME, &now);
    return now.tv_sec * 1000000 + now.tv_nsec / 1000 + (offset_us ? *offset_us : 0);
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name) */

int gettimeofday(struct timeval *restrict out, void *restrict zone) {
    const int64_t us = wall_clock_us();
    if (zone)
        *(struct timezone *)zone = (struct timezone){0};
    *out = (struct timeval){us / 1000000, us % 1000000};
    return 0;
}

time_t time(time_t *out) {
    const time_t seconds = wall_clock_us() / 1000000;
    if (out)
        *out = seconds;
    return seconds;
}

/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
