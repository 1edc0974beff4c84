/* The tool's output: one report on standard output, as text or as a JSON object, or a failure. */
#ifndef CLI_REPORT_H
#define CLI_REPORT_H

#include "value.h"

/* Failure codes start at 64, as in sysexits.h, above those that a command under a lock tends to
 * use. */
enum {
    EXIT_DONE = 0,
    EXIT_NO = 1,
    EXIT_USAGE = 64,
    EXIT_DATA = 65,
    EXIT_UNAVAILABLE = 69,
    EXIT_REFUSED = 70,
    EXIT_SYSTEM = 71,
    EXIT_IO = 74,
    EXIT_BUSY = 75,
    EXIT_IN_DOUBT = 76,
    EXIT_AUTH = 77,
    EXIT_LOST = 79,
    EXIT_CANNOT_RUN = 126,
    EXIT_NOT_FOUND = 127,
    EXIT_SIGNALED = 128
};

enum { MAX_COLUMNS = 12 };

/* A cell without a name ends the row. */
typedef struct {
    value cells[MAX_COLUMNS + 1];
} row;

typedef row row_fn(const void *source, size_t index);

/* Switches to JSON. Failures go to that stream. */
void report_in_json(FILE *failures);

void report_value(value shown);

/* The same for each cell, lined up however long their names are. */
void report_values(row shown);

/* All rows must have the same columns. */
void report_table(const char *name, row_fn *row_at, const void *source, size_t count);

/* Says that the report could mislead, or what to do next: on standard error, and in JSON also under
 * "warnings". */
__attribute__((format(printf, 1, 2))) void report_warning(const char *format, ...);

/* Ends the output. Returns code, or EXIT_IO if it could not be written. */
int report_end(int code);

/* Says what went wrong, and returns code. */
__attribute__((format(printf, 2, 3))) int report_failure(int code, const char *format, ...);

/* The same for a failure of the library. */
int report_error(const pat_error *err);

/* The exit code that stands for status. */
int exit_code_of(pat_status status);

typedef struct {
    char text[96];
} quotation;

/* Quotes an argument for a message. It may be a misplaced URL, so anything that could be a password
 * is removed.
 */
quotation quoted(const char *argument);

#endif
