#include "heap.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

static _Atomic int64_t passes_left, failures_left, failed, blocks;
static _Thread_local bool spared;

void heap_fail(int64_t passes, int64_t failures) {
    failed = 0;
    passes_left = passes;
    failures_left = failures;
}

int64_t heap_failures(void) {
    return failed;
}

bool heap_restore(void) {
    failures_left = 0;
    return failed > 0;
}

void heap_spare(bool on) {
    spared = on;
}

int64_t heap_blocks(void) {
    return blocks;
}

static bool fails(void) {
    if (spared || passes_left-- > 0 || failures_left-- <= 0)
        return false;
    failed++;
    errno = ENOMEM;
    return true;
}

static void *counted(void *block) {
    blocks += block != NULL;
    return block;
}

void *heap_malloc(size_t size) {
    return fails() ? NULL : counted(malloc(size));
}

void *heap_calloc(size_t count, size_t size) {
    return fails() ? NULL : counted(calloc(count, size));
}

void *heap_calloc_reply(size_t count, size_t size) {
    return fails() ? NULL : calloc(count, size);
}

void *heap_realloc(void *block, size_t size) {
    if (!block)
        return heap_malloc(size);
    return fails() ? NULL : realloc(block, size);
}

char *heap_strdup(const char *text) {
    return fails() ? NULL : counted(strdup(text));
}

void heap_free(void *block) {
    blocks -= block != NULL;
    free(block);
}

int heap_pthread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*body)(void *),
                        void *arg) {
    return fails() ? EAGAIN : pthread_create(thread, attributes, body, arg);
}
