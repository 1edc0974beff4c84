#include "text.h"

#include <langinfo.h>
#include <wchar.h>

enum { INVALID = -1, REPLACEMENT = 0xFFFD };

typedef struct {
    int32_t code; /* Or INVALID, for one byte. */
    size_t len;
} character;

static character decode(pat_str text, size_t at) {
    static const int32_t least[] = {0, 0, 0x80, 0x800, 0x10000};
    const character invalid = {INVALID, 1};
    const unsigned char *bytes = (const unsigned char *)text.ptr + at;
    if (bytes[0] < 0x80)
        return (character){bytes[0], 1};

    const size_t len = bytes[0] >= 0xF0 ? 4 : bytes[0] >= 0xE0 ? 3 : 2;
    if (bytes[0] < 0xC0 || bytes[0] > 0xF4 || len > text.len - at)
        return invalid;
    int32_t code = bytes[0] & (0x7F >> len);
    for (size_t i = 1; i < len; i++) {
        if ((bytes[i] & 0xC0) != 0x80)
            return invalid;
        code = code << 6 | (bytes[i] & 0x3F);
    }
    const bool surrogate = code >= 0xD800 && code <= 0xDFFF;
    return code < least[len] || code > 0x10FFFF || surrogate ? invalid : (character){code, len};
}

/* Characters that control a terminal, reorder or break a line, or are invisible. */
static bool is_control(int32_t code) {
    static const int32_t ranges[][2] = {
        {0x00, 0x1F},     {0x7F, 0x9F},     {0xAD, 0xAD},       {0x061C, 0x061C},
        {0x180E, 0x180E}, {0x200B, 0x200F}, {0x2028, 0x202E},   {0x2060, 0x206F},
        {0xFEFF, 0xFEFF}, {0xFFF9, 0xFFFB}, {0xE0000, 0xE007F},
    };
    for (size_t i = 0; i < sizeof ranges / sizeof *ranges; i++)
        if (code >= ranges[i][0] && code <= ranges[i][1])
            return true;
    return false;
}

/* The width in columns, or negative if the character must be escaped. In a locale that is not
 * UTF-8, the bytes of valid UTF-8 can be C1 controls. */
static int width_of(int32_t code) {
    if (code == INVALID || is_control(code))
        return -1;
    if (code < 0x80)
        return 1;
    return strcmp(nl_langinfo(CODESET), "UTF-8") == 0 ? wcwidth((wchar_t)code) : -1;
}

size_t text_show(FILE *out, pat_str text) {
    size_t columns = 0;
    for (size_t at = 0; at < text.len;) {
        const character next = decode(text, at);
        const int width = width_of(next.code);
        columns += width < 0 ? 4 * next.len : next.code == '\\' ? 2 : (size_t)width;
        for (size_t i = at; out && i < at + next.len; i++) {
            if (width < 0)
                fprintf(out, "\\x%02x", (unsigned char)text.ptr[i]);
            else if (next.code == '\\')
                fputs("\\\\", out);
            else
                putc(text.ptr[i], out);
        }
        at += next.len;
    }
    return columns;
}

static void json_character(FILE *out, unsigned code) {
    if (code == '"' || code == '\\')
        fprintf(out, "\\%c", (int)code);
    else if (code >= ' ' && code <= '~')
        putc((int)code, out);
    else if (code <= 0xFFFF)
        fprintf(out, "\\u%04x", code);
    else
        fprintf(out, "\\u%04x\\u%04x", 0xD800 + ((code - 0x10000) >> 10), 0xDC00 + (code & 0x3FF));
}

void text_json_member(FILE *out, const char *name, pat_str text) {
    bool exact = true;
    fprintf(out, "\"%s\":\"", name);
    for (size_t at = 0; at < text.len;) {
        const character next = decode(text, at);
        exact = exact && next.code != INVALID;
        json_character(out, next.code == INVALID ? REPLACEMENT : (unsigned)next.code);
        at += next.len;
    }
    if (!exact) {
        fprintf(out, "\",\"%s_hex\":\"", name);
        for (size_t at = 0; at < text.len; at++)
            fprintf(out, "%02x", (unsigned char)text.ptr[at]);
    }
    putc('"', out);
}
