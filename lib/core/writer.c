#include "core/writer.h"

#include "core/error.h"
#include "core/number.h"
#include "core/text.h"

pat__writer pat__writer_on(char *buffer, size_t size) {
    if (buffer && size > 0)
        buffer[0] = '\0';
    return (pat__writer){.buffer = buffer, .size = buffer ? size : 0};
}

void pat__write(pat__writer *writer, pat_str text) {
    if (text.len > 0 && writer->used + text.len <= writer->size)
        memcpy(writer->buffer + writer->used, text.ptr, text.len);
    writer->used += text.len;
}

void pat__write_text(pat__writer *writer, const char *text) {
    pat__write(writer, pat_cstr(text));
}

void pat__write_int(pat__writer *writer, int64_t number) {
    pat__digits digits;
    pat__write(writer, pat__format_int(&digits, number));
}

pat_str pat__write_end(pat__writer *writer) {
    const size_t start = writer->start;
    pat__write(writer, (pat_str){"", 1});
    writer->start = writer->used;
    return writer->used <= writer->size
               ? (pat_str){writer->buffer + start, writer->used - start - 1}
               : PAT__LIT("");
}

bool pat__writer_finish(pat__writer *writer, pat_error *err) {
    pat__error_clear(err);
    if (writer->used <= writer->size)
        return true;
    if (writer->size > 0)
        writer->buffer[0] = '\0';
    return pat__error(err, PAT_EINVAL, "the buffer has %zu bytes, and %zu are needed", writer->size,
                      writer->used);
}
