#include "report.h"

#include "kept.h"
#include "text.h"

#include <errno.h>
#include <stdarg.h>

/* One long cell must not push every other row's columns off the screen. */
enum { LABEL_WIDTH = 14, MAX_PADDED_WIDTH = 48 };

static FILE *json_failures; /* NULL: the output is text. */
static bool begun;
static pat_str *warnings;
static size_t warning_count;

void report_in_json(FILE *failures) {
    json_failures = failures;
}

static void begin_member(void) {
    putchar(begun ? ',' : '{');
}

static void pad(size_t used, size_t width) {
    printf("%*s", used < width ? (int)(width - used) : 0, "");
}

static void show_labelled(value shown, int label_width) {
    if (json_failures) {
        begin_member();
        value_json(stdout, &shown);
    } else {
        printf("%-*s", label_width, shown.name);
        value_show(stdout, &shown);
        putchar('\n');
    }
    begun = true;
}

void report_value(value shown) {
    show_labelled(shown, LABEL_WIDTH);
}

void report_values(row shown) {
    int width = LABEL_WIDTH;
    for (const value *cell = shown.cells; cell->name; cell++)
        if ((int)strlen(cell->name) + 2 > width)
            width = (int)strlen(cell->name) + 2;
    for (const value *cell = shown.cells; cell->name; cell++)
        show_labelled(*cell, width);
}

static void json_table(const char *name, row_fn *row_at, const void *source, size_t count) {
    begin_member();
    printf("\"%s\":[", name);
    for (size_t i = 0; i < count; i++) {
        const row next = row_at(source, i);
        fputs(i ? ",{" : "{", stdout);
        for (size_t column = 0; next.cells[column].name; column++) {
            fputs(column ? "," : "", stdout);
            value_json(stdout, &next.cells[column]);
        }
        putchar('}');
    }
    putchar(']');
}

static size_t show_cell(FILE *out, const value *cell, bool heading) {
    if (!heading)
        return value_show(out, cell);
    for (const char *letter = cell->name; out && *letter; letter++)
        putc(*letter >= 'a' ? *letter - 'a' + 'A' : *letter, out);
    return strlen(cell->name);
}

static void show_row(row shown, const size_t *widths, bool heading) {
    for (const value *cell = shown.cells; cell->name; cell++, widths++) {
        const bool to_the_right = cell->kind == VALUE_NUMBER || cell->kind == VALUE_SCORE;
        if (to_the_right)
            pad(show_cell(NULL, cell, heading), *widths);
        const size_t used = show_cell(stdout, cell, heading);
        if (!to_the_right && cell[1].name)
            pad(used, *widths);
        fputs(cell[1].name ? "  " : "\n", stdout);
    }
}

static void widen(size_t *widths, row shown, bool heading) {
    for (const value *cell = shown.cells; cell->name; cell++, widths++) {
        const size_t width = show_cell(NULL, cell, heading);
        if (width > *widths && width <= MAX_PADDED_WIDTH)
            *widths = width;
    }
}

static void text_table(row_fn *row_at, const void *source, size_t count) {
    size_t widths[MAX_COLUMNS] = {0};
    widen(widths, row_at(source, 0), true);
    for (size_t i = 0; i < count; i++)
        widen(widths, row_at(source, i), false);

    fputs(begun ? "\n" : "", stdout);
    show_row(row_at(source, 0), widths, true);
    for (size_t i = 0; i < count; i++)
        show_row(row_at(source, i), widths, false);
}

void report_table(const char *name, row_fn *row_at, const void *source, size_t count) {
    if (json_failures)
        json_table(name, row_at, source, count);
    else if (count > 0)
        text_table(row_at, source, count);
    begun = true;
}

void report_warning(const char *format, ...) {
    char message[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    warnings = with_room(warnings, warning_count, sizeof *warnings);
    warnings[warning_count++] = keep_bytes(pat_cstr(message));
}

static row warning_row(const void *source, size_t index) {
    return (row){{text_value("text", ((const pat_str *)source)[index])}};
}

static void complain(const char *label, pat_str message) {
    fprintf(stderr, "patterns-cli: %s", label);
    text_show(stderr, message);
    putc('\n', stderr);
}

int report_end(int code) {
    if (json_failures && begun && warning_count > 0)
        json_table("warnings", warning_row, warnings, warning_count);
    if (json_failures && begun)
        puts("}");
    if (fflush(stdout) != 0 || ferror(stdout)) {
        json_failures = NULL;
        return report_failure(EXIT_IO, "cannot write the output: %s", strerror(errno));
    }
    for (size_t i = 0; i < warning_count && (begun || code == EXIT_USAGE); i++)
        complain("warning: ", warnings[i]);
    return code;
}

int report_failure(int code, const char *format, ...) {
    char message[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);

    if (json_failures) {
        putc('{', json_failures);
        text_json_member(json_failures, "error", pat_cstr(message));
        fprintf(json_failures, ",\"code\":%d}\n", code);
    }
    if (json_failures != stderr)
        complain("", pat_cstr(message));
    return code;
}

int exit_code_of(pat_status status) {
    switch (status) {
    case PAT_OK:
        return EXIT_DONE;
    case PAT_EINVAL:
        return EXIT_USAGE;
    case PAT_EDATA:
        return EXIT_DATA;
    case PAT_EUNAVAILABLE:
        return EXIT_UNAVAILABLE;
    case PAT_EINDOUBT:
        return EXIT_IN_DOUBT;
    case PAT_EAUTH:
        return EXIT_AUTH;
    case PAT_ENOMEM:
        return EXIT_SYSTEM;
    default:
        return EXIT_REFUSED;
    }
}

int report_error(const pat_error *err) {
    return report_failure(exit_code_of(err->status), "%s (%s)", err->message,
                          pat_status_name(err->status));
}

quotation quoted(const char *argument) {
    enum { LONGEST = 80 };
    const char *scheme_end = strstr(argument, "://");
    size_t len = strlen(argument);
    if (scheme_end || strchr(argument, '@'))
        len = scheme_end ? strcspn(argument, ":@") : 0;
    len = len < LONGEST ? len : LONGEST;

    quotation out;
    snprintf(out.text, sizeof out.text, "'%.*s%s'", (int)len, argument, argument[len] ? "..." : "");
    return out;
}
