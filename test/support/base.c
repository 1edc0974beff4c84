#include "base.h"

#include <errno.h>
#include <ftw.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

void (*fatal_hook)(const char *message);

void fatal(const char *format, ...) {
    char message[2048];
    WITH_ARGS(format, (void)vsnprintf(message, sizeof message, format, args));
    if (fatal_hook)
        fatal_hook(message);
    (void)fprintf(stderr, "%s\n", message);
    exit(EXIT_FAILURE);
}

void *allocate(size_t size) {
    void *memory = calloc(1, size ? size : 1);
    if (!memory)
        fatal("no memory for %zu bytes", size);
    return memory;
}

/* Listed so that leak checkers see the strings as reachable. */
typedef struct kept_text {
    struct kept_text *next;
    char chars[];
} kept_text;

static kept_text *_Atomic kept_texts;

const char *text(const char *format, ...) {
    va_list args;
    va_start(args, format);
    size_t size = (size_t)vsnprintf(NULL, 0, format, args) + 1;
    va_end(args);

    kept_text *kept = allocate(sizeof *kept + size);
    va_start(args, format);
    (void)vsnprintf(kept->chars, size, format, args);
    va_end(args);
    kept->next = atomic_exchange(&kept_texts, kept);
    return kept->chars;
}

const char *temp_dir(void) {
    const char *parent = getenv("TMPDIR");
    char path[4096];
    (void)snprintf(path, sizeof path, "%s/pat-XXXXXX", parent && *parent ? parent : "/tmp");
    if (!mkdtemp(path))
        fatal("cannot make %s: %s", path, strerror(errno));
    return text("%s", path);
}

static int remove_entry(const char *path, const struct stat *info, int kind, struct FTW *walk) {
    (void)info, (void)kind, (void)walk;
    (void)remove(path);
    return 0;
}

void remove_tree(const char *path) {
    (void)nftw(path, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
}

int64_t now_ms(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (int64_t)now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

void sleep_ms(int64_t ms) {
    struct timespec left = {.tv_sec = ms / 1000, .tv_nsec = ms % 1000 * 1000000};
    while (nanosleep(&left, &left) != 0 && errno == EINTR) {
    }
}

void wait_step(int64_t began_ms, const char *condition, const char *file, int line) {
    int64_t waited_ms = now_ms() - began_ms;
    if (waited_ms > PATIENCE_MS)
        fatal("%s:%d: timed out after %d ms, waiting for %s", file, line, PATIENCE_MS, condition);
    sleep_ms(waited_ms < 100 ? 1 : 10);
}
