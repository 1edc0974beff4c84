#include "patterns/queue/record.h"

enum { STATE_AT, TOKEN_AT, ATTEMPTS_AT = 13, SIZE_AT = 17, PRIORITY_AT = 21, PUSH_TOKEN_AT };
enum { PUSHED_AT = PAT__RECORD_HEAD_SIZE, STAMP_AT = 37, TAIL_AT = 44 };

int64_t pat__read_big_endian(const char *from, size_t size) {
    int64_t number = 0;
    for (size_t i = 0; i < size; i++)
        number = number << 8 | (unsigned char)from[i];
    return number;
}

void pat__write_big_endian(char *to, size_t size, uint64_t value) {
    for (; size > 0; value >>= 8)
        to[--size] = (char)(value & 0xff);
}

void pat__write_record_head(char *to, size_t payload_size, const pat_push_options *options,
                            const char *token) {
    to[STATE_AT] = options->delay_ms > 0 ? 'd' : 'r';
    memset(to + TOKEN_AT, '-', PAT__LEASE_TOKEN_LENGTH);
    pat__write_big_endian(to + ATTEMPTS_AT, SIZE_AT - ATTEMPTS_AT, 0);
    pat__write_big_endian(to + SIZE_AT, PRIORITY_AT - SIZE_AT, payload_size);
    to[PRIORITY_AT] = (char)options->priority;
    memcpy(to + PUSH_TOKEN_AT, token, PAT__PUSH_TOKEN_LENGTH);
}

/* Passes over a byte of flags and two strings: see includes/extras.lua. */
static bool skip_extras(pat_str *tail) {
    size_t size = 1;
    for (int string = 0; string < 2; string++) {
        if (size >= tail->len)
            return false;
        size += 1 + (size_t)(unsigned char)tail->ptr[size];
    }
    if (size > tail->len)
        return false;
    *tail = pat__skip(*tail, size);
    return true;
}

bool pat__read_record(pat_str bytes, pat__record *record) {
    if (bytes.len < TAIL_AT)
        return false;
    const char state = bytes.ptr[STATE_AT];
    const int64_t attempts = pat__read_big_endian(bytes.ptr + ATTEMPTS_AT, SIZE_AT - ATTEMPTS_AT);
    pat_str text = state == 'x' || state == 'f' ? pat__skip(bytes, TAIL_AT) : PAT__LIT("");
    if (attempts > INT32_MAX || (state == 'x' && bytes.ptr[TOKEN_AT] == '+' && !skip_extras(&text)))
        return false;
    *record = (pat__record){
        .state = state,
        .token = {bytes.ptr + TOKEN_AT, PAT__LEASE_TOKEN_LENGTH},
        .attempts = (int)attempts,
        .priority = (unsigned char)bytes.ptr[PRIORITY_AT],
        .pushed_us = pat__read_big_endian(bytes.ptr + PUSHED_AT, STAMP_AT - PUSHED_AT),
        .stamp_us = pat__read_big_endian(bytes.ptr + STAMP_AT, TAIL_AT - STAMP_AT),
        .text = text};
    return true;
}
