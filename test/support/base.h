/* base - failure, memory, time and waiting, for tests and benchmarks alike.
 *
 * No helper in this directory returns an error: one that cannot do its job calls fatal(). Only
 * runner.c and expect.c need Check. */
#ifndef SUPPORT_BASE_H
#define SUPPORT_BASE_H

#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define PRINTF_LIKE(format_at, first_at) __attribute__((format(printf, format_at, first_at)))

/* Runs statement with args, the va_list of what follows the parameter last. */
#define WITH_ARGS(last, statement) \
    va_list args;                  \
    va_start(args, last);          \
    statement;                     \
    va_end(args)

/* How long anything that must happen may take on a loaded machine. */
enum { PATIENCE_MS = 20000 };

/* Fails the running test with this message. Outside a test it prints it and exits. */
_Noreturn void fatal(const char *format, ...) PRINTF_LIKE(1, 2);

/* Where fatal() reports instead of stderr. The runner sets it. */
extern void (*fatal_hook)(const char *message);

/* Returns size zeroed bytes, which the caller frees. */
void *allocate(size_t size);

/* Formats a string that lasts until the process ends, so that no test has to free it. Any thread
 * may call it. Not for loops of millions. */
const char *text(const char *format, ...) PRINTF_LIKE(1, 2);

/* Makes a directory under TMPDIR and returns its path, as text() does. The runner points TMPDIR at
 * a directory that it removes, so a failed test leaves nothing behind. */
const char *temp_dir(void);

/* Removes path and all that is below it. */
void remove_tree(const char *path);

/* Milliseconds on the monotonic clock. */
int64_t now_ms(void);

/* For letting time pass when time is the subject. To wait for anything else, use WAIT_UNTIL. */
void sleep_ms(int64_t ms);

/* Evaluates condition every few milliseconds until it holds. Fatal after PATIENCE_MS. */
#define WAIT_UNTIL(condition)                                      \
    for (const int64_t waiting_since_ms = now_ms(); !(condition);) \
    wait_step(waiting_since_ms, #condition, __FILE__, __LINE__)

void wait_step(int64_t began_ms, const char *condition, const char *file, int line);

#endif
