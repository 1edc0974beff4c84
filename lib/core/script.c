#include "core/script.h"

#include "core/number.h"

#include <stdio.h>

/* The server names a position in two ways: in front of a Lua error, and after any error as
 * " script: <SHA-1>, on @user_script:12." */
static const char position[] = "user_script:", trailer[] = " script: ", on[] = ", on @";

/* Returns the start of the trailer that ends at found, or found if there is none. */
static const char *start_of_trailer(const char *text, const char *found) {
    const size_t length = strlen(trailer) + PAT__SHA_LENGTH + strlen(on);
    const bool present =
        (size_t)(found - text) >= length && strncmp(found - length, trailer, strlen(trailer)) == 0;
    return present ? found - length : found;
}

void pat__locate_script_error(const pat__script *script, const char *error, char *out,
                              size_t size) {
    for (const char *found; script && (found = strstr(error, position)) != NULL;) {
        const char *const digits = found + strlen(position);
        const pat_str number = {digits, strspn(digits, "0123456789")};
        int64_t line;
        if (!pat__parse_int(number, &line) || line < 1 || (uint64_t)line > script->line_count)
            break;
        const pat__script_origin origin = script->origins[line - 1];
        const char *const start = start_of_trailer(error, found);
        const int length =
            snprintf(out, size, "%.*s%s%s:%d", (int)pat__min_size((size_t)(start - error), size),
                     error, start == found ? "" : " at ", script->files[origin.file], origin.line);
        if (length < 0 || (size_t)length >= size)
            return;
        out += length;
        size -= (size_t)length;
        error = digits + number.len + (start != found && digits[number.len] == '.');
    }
    (void)snprintf(out, size, "%s", error);
}
