#include "stepped_server.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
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

static int64_t real_ms(void) {
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    return (int64_t)now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

static bool shows_offset(const server *s, int64_t offset_ms) {
    enum { TOLERANCE_MS = 20 };
    const int64_t before_ms = real_ms();
    redisReply *const time = server_command(s, "TIME");
    if (time->type != REDIS_REPLY_ARRAY)
        fatal("a stepped server must answer TIME");
    const int64_t unstepped_ms = strtoll(time->element[0]->str, NULL, 10) * 1000 +
                                 strtoll(time->element[1]->str, NULL, 10) / 1000 - offset_ms;
    freeReplyObject(time);
    return unstepped_ms >= before_ms - TOLERANCE_MS && unstepped_ms <= real_ms() + TOLERANCE_MS;
}

void stepped_server_set_offset(const stepped_server *self, int64_t offset_ms) {
    *self->offset_us = offset_ms * 1000;
    /* Valkey reads the wall clock only now and then. */
    WAIT_UNTIL(!server_is_answering(self->server) || shows_offset(self->server, offset_ms));
}
