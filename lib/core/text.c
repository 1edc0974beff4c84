#include "core/text.h"

#include <stdlib.h>

static int lower(char c) {
    return c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c;
}

bool pat__equal_nocase(pat_str a, pat_str b) {
    if (a.len != b.len)
        return false;
    for (size_t i = 0; i < a.len; i++)
        if (lower(a.ptr[i]) != lower(b.ptr[i]))
            return false;
    return true;
}

static bool is_space(char c) {
    return c == ' ' || (c >= '\t' && c <= '\r');
}

pat_str pat__trim(pat_str text) {
    while (text.len > 0 && is_space(text.ptr[0]))
        text = pat__skip(text, 1);
    while (text.len > 0 && is_space(text.ptr[text.len - 1]))
        text.len--;
    return text;
}

pat_str pat__split(pat_str *rest, char separator) {
    pat_str head = *rest;
    const char *const found = head.len > 0 ? memchr(head.ptr, separator, head.len) : NULL;
    if (found)
        head.len = (size_t)(found - head.ptr);
    *rest = found ? pat__skip(*rest, head.len + 1) : (pat_str){NULL, 0};
    return head;
}

uint64_t pat__hash(pat_str text) {
    uint64_t hash = UINT64_C(0xcbf29ce484222325); /* FNV-1a */
    for (size_t i = 0; i < text.len; i++)
        hash = (hash ^ (unsigned char)text.ptr[i]) * UINT64_C(0x100000001b3);
    hash ^= hash >> 32;
    return hash ? hash : 1;
}

size_t pat__total_length(const pat_str *parts, size_t count) {
    size_t total = 0;
    for (size_t i = 0; i < count; i++)
        total += parts[i].len;
    return total;
}

char *pat__join(char *to, const pat_str *parts, size_t count) {
    for (size_t i = 0; i < count; i++) {
        if (parts[i].len > 0)
            memcpy(to, parts[i].ptr, parts[i].len);
        to += parts[i].len;
    }
    return to;
}

pat_str pat__copy_and_advance(char **cursor, pat_str text) {
    const pat_str placed = {*cursor, text.len};
    char *const end = pat__join(*cursor, &text, 1);
    *end = '\0';
    *cursor = end + 1;
    return placed;
}

void pat__free_const(const void *memory) {
    const union {
        const void *exposed;
        void *owned;
    } pointer = {memory};
    free(pointer.owned);
}

bool pat__buffer_grow(pat__buffer *buffer, size_t extra) {
    if (extra > SIZE_MAX / 2 - buffer->capacity)
        return false;
    const size_t needed = buffer->len + extra;
    const size_t capacity = needed > buffer->capacity * 2 ? needed : buffer->capacity * 2;
    char *const data = realloc(buffer->borrowed ? NULL : buffer->data, capacity);
    if (!data)
        return false;
    if (buffer->borrowed)
        memcpy(data, buffer->data, buffer->len);
    *buffer = (pat__buffer){data, buffer->len, capacity, false};
    return true;
}

void pat__buffer_free(pat__buffer *buffer) {
    if (!buffer->borrowed)
        free(buffer->data);
    *buffer = (pat__buffer){0};
}
