#include "stepped_server.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

stepped_server stepped_server_start(const char *config) {
    const char *const library = getenv("STEPPED_CLOCK_LIBRARY");
    const char *const path = text("%s/offset", temp_dir());
    if (!library)
        fatal("STEPPED_CLOCK_LIBRARY must name stepped_clock.so, as it does under make");
    const int fd = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    void *const offset = fd >= 0 && ftruncate(fd, sizeof(int64_t)) == 0
                             ? mmap(NULL, sizeof(int64_t), PROT_WRITE, MAP_SHARED, fd, 0)
                             : MAP_FAILED;
    if (offset == MAP_FAILED)
        fatal("cannot map %s: %s", path, strerror(errno));
    close(fd);

    static const char *wrapper[4] = {"env"}; /* A restart reads it again. */
    wrapper[1] = text("LD_PRELOAD=%s", library);
    wrapper[2] = text("STEPPED_CLOCK_FILE=%s", path);
    return (stepped_server){server_start(&(server_options){.config = config, .wrapper = wrapper}),
                            offset};
}

void stepped_server_set_offset(const stepped_server *self, int64_t offset_ms) {
    *self->offset_us = offset_ms * 1000;
}
