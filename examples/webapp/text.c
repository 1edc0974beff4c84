#include "text.h"

#include <ctype.h>
#include <inttypes.h>

enum { MALFORMED = -1, REPLACEMENT_CHARACTER = 0xfffd };

/* Decodes the character at *at and steps over it, or over one byte if it is malformed. */
static int32_t next_character(pat_str text, size_t *at) {
    static const int32_t shortest[] = {0, 0x80, 0x800, 0x10000};
    const unsigned char *bytes = (const unsigned char *)text.ptr + (*at)++;
    if (bytes[0] < 0x80)
        return bytes[0];

    const size_t more = bytes[0] >= 0xf0 ? 3 : bytes[0] >= 0xe0 ? 2 : 1;
    if (bytes[0] < 0xc0 || bytes[0] > 0xf4 || more > text.len - *at)
        return MALFORMED;
    int32_t character = bytes[0] & (0x3f >> more);
    for (size_t i = 1; i <= more; i++) {
        if ((bytes[i] & 0xc0) != 0x80)
            return MALFORMED;
        character = character << 6 | (bytes[i] & 0x3f);
    }
    const bool surrogate = character >= 0xd800 && character <= 0xdfff;
    if (character < shortest[more] || character > 0x10ffff || surrogate)
        return MALFORMED;
    *at += more;
    return character;
}

static bool is_printable(int32_t character) {
    return (character >= 0x20 && character < 0x7f) || character >= 0xa0;
}

pat_str text_trim(pat_str text) {
    while (text.len > 0 && isspace((unsigned char)text.ptr[0])) {
        text.ptr++;
        text.len--;
    }
    while (text.len > 0 && isspace((unsigned char)text.ptr[text.len - 1]))
        text.len--;
    return text;
}

bool text_is_printable(pat_str text) {
    for (size_t at = 0; at < text.len;)
        if (!is_printable(next_character(text, &at)))
            return false;
    return true;
}

void text_write_json(FILE *out, pat_str text) {
    fputc('"', out);
    for (size_t at = 0; at < text.len;) {
        const size_t start = at;
        const int32_t character = next_character(text, &at);
        if (character == MALFORMED)
            fprintf(out, "\\u%04x", (unsigned)REPLACEMENT_CHARACTER);
        else if (!is_printable(character) || (character < 0x80 && strchr("\"\\<>&", character)))
            fprintf(out, "\\u%04" PRIx32, (uint32_t)character);
        else
            fwrite(text.ptr + start, 1, at - start, out);
    }
    fputc('"', out);
}
