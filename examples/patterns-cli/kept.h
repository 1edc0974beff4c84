/* Memory that lasts until the tool ends. If there is none, these report that and exit. */
#ifndef CLI_KEPT_H
#define CLI_KEPT_H

#include <patterns.h>

void *keep_zeroes(size_t size);

/* Copies bytes, and terminates them. */
pat_str keep_bytes(pat_str bytes);

__attribute__((format(printf, 1, 2))) const char *keep_format(const char *format, ...);

/* Returns array, which holds count elements and starts out NULL, or a copy with room for one more.
 */
void *with_room(void *array, size_t count, size_t element_size);

void free_kept_memory(void);

#endif
