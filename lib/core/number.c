#include "core/number.h"

#include <locale.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

pat_str pat__format_int(pat__digits *digits, int64_t value) {
    char *const end = digits->text + sizeof digits->text - 1;
    char *at = end;
    uint64_t rest = value < 0 ? 0 - (uint64_t)value : (uint64_t)value;
    *end = '\0';
    do {
        *--at = (char)('0' + rest % 10);
        rest /= 10;
    } while (rest > 0);
    if (value < 0)
        *--at = '-';
    return (pat_str){at, (size_t)(end - at)};
}

bool pat__parse_int(pat_str text, int64_t *value) {
    const bool negative = text.len > 0 && text.ptr[0] == '-';
    int64_t total = 0;
    if (text.len == (size_t)negative)
        return false;
    for (size_t i = negative; i < text.len; i++) {
        const int digit = text.ptr[i] - '0';
        if (digit < 0 || digit > 9 || __builtin_mul_overflow(total, 10, &total) ||
            __builtin_add_overflow(total, negative ? -digit : digit, &total))
            return false;
    }
    *value = total;
    return true;
}

/* The application's locale may write 12,75. Asking for "C" allocates nothing. */
static locale_t enter_c_locale(void) {
    return uselocale(newlocale(LC_ALL_MASK, "C", (locale_t)0));
}

static void leave_c_locale(locale_t previous) {
    const locale_t ours = uselocale(previous);
    if (ours != previous)
        freelocale(ours);
}

pat_str pat__format_double(pat__digits *digits, double value) {
    if (fabs(value) <= (double)PAT__MAX_EXACT && value == (double)(int64_t)value)
        return pat__format_int(digits, (int64_t)value);
    const locale_t previous = enter_c_locale();
    (void)snprintf(digits->text, sizeof digits->text, "%.17g", value);
    leave_c_locale(previous);
    return pat_cstr(digits->text);
}

bool pat__parse_double(pat_str text, double *value) {
    int64_t whole;
    if (pat__parse_int(text, &whole)) {
        *value = (double)whole;
        return true;
    }
    char terminated[64], *end;
    if (text.len == 0 || text.len >= sizeof terminated)
        return false;
    memcpy(terminated, text.ptr, text.len);
    terminated[text.len] = '\0';
    const locale_t previous = enter_c_locale();
    *value = strtod(terminated, &end);
    leave_c_locale(previous);
    return end == terminated + text.len && !isnan(*value);
}
