/* The library's heap. This suite links a copy of the archive whose allocations come here, so that
 * those of the tests and of other libraries neither fail nor count. Starting a thread is one too.
 */
#ifndef ROBUSTNESS_HEAP_H
#define ROBUSTNESS_HEAP_H

#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>

enum { FOR_GOOD = INT32_MAX };

/* Lets so many allocations pass, and then fails so many. */
void heap_fail(int64_t passes, int64_t failures);

/* How many have failed since. */
int64_t heap_failures(void);

/* Ends the failures, and returns whether there was one. */
bool heap_restore(void);

/* While on, nothing fails for this thread. */
void heap_spare(bool on);

/* The blocks that the library holds. */
int64_t heap_blocks(void);

void *heap_malloc(size_t size);
void *heap_calloc(size_t count, size_t size);
void *heap_calloc_reply(size_t count, size_t size); /* Not counted, since hiredis frees it. */
void *heap_realloc(void *block, size_t size);
char *heap_strdup(const char *text);
void heap_free(void *block);
int heap_pthread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*body)(void *),
                        void *arg);

#endif
