#include "core/wire.h"

#include "core/number.h"
#include "core/op.h"

static char *put_header(char *to, char type, size_t number) {
    *to++ = type;
    if (number < 100) {
        if (number >= 10)
            *to++ = (char)('0' + number / 10);
        *to++ = (char)('0' + number % 10);
    } else {
        pat__digits digits;
        to = pat__join(to, PAT__PARTS(pat__format_int(&digits, (int64_t)number)));
    }
    *to++ = '\r';
    *to++ = '\n';
    return to;
}

char *pat__put_word(char *to, const pat_str *parts, size_t count, size_t length) {
    to = pat__join(put_header(to, '$', length), parts, count);
    *to++ = '\r';
    *to++ = '\n';
    return to;
}

static char *put_words(char *to, const pat_str *words, size_t count) {
    for (size_t i = 0; i < count; i++)
        to = pat__put_word(to, &words[i], 1, words[i].len);
    return to;
}

bool pat__write_words(pat__buffer *out, const pat_str *words, size_t count) {
    char *const to = pat__buffer_reserve(out, pat__total_length(words, count) +
                                                  (count + 1) * PAT__WORD_OVERHEAD);
    if (to)
        out->len = (size_t)(put_words(put_header(to, '*', count), words, count) - out->data);
    return to != NULL;
}

static pat_str keys_of(const pat__command *command, const pat__words *words) {
    return (pat_str){command->op->words.data + words->start, words->key_bytes};
}

static pat_str args_of(const pat__command *command, const pat__words *words) {
    return (pat_str){command->op->words.data + words->start + words->key_bytes, words->arg_bytes};
}

static char *put(char *to, pat_str encoded) {
    memcpy(to, encoded.ptr, encoded.len);
    return to + encoded.len;
}

/* How many of the items send their own arguments. */
static size_t items_with_args(pat__command *const *commands, size_t count) {
    const pat__command *const first = commands[0];
    if (!first->script || !first->script->fold)
        return count;
    for (size_t i = 1; i < count; i++)
        if (!pat__equal(args_of(first, &first->own), args_of(commands[i], &commands[i]->own)))
            return count;
    return 1;
}

bool pat__write_call(pat__buffer *out, pat__command *const *commands, size_t count,
                     bool by_source) {
    const pat__command *const first = commands[0];
    const pat__script *const script = first->script;
    const size_t with_args = items_with_args(commands, count);
    const size_t keys = first->shared.keys + count * first->own.keys;
    const size_t args = first->shared.args + with_args * first->own.args;

    pat__digits digits;
    pat_str head[3] = {{0}};
    const size_t head_count = script ? PAT__COUNT(head) : 0;
    if (script) {
        head[0] = by_source ? PAT__LIT("EVAL") : PAT__LIT("EVALSHA");
        head[1] = by_source ? script->source : (pat_str){script->sha, PAT__SHA_LENGTH};
        head[2] = pat__format_int(&digits, (int64_t)keys);
    }
    size_t size = pat__total_length(head, head_count) + (head_count + 1) * PAT__WORD_OVERHEAD +
                  first->shared.key_bytes + first->shared.arg_bytes;
    for (size_t i = 0; i < count; i++)
        size += commands[i]->own.key_bytes + commands[i]->own.arg_bytes;
    char *to = pat__buffer_reserve(out, size);
    if (!to)
        return false;

    to = put_words(put_header(to, '*', head_count + keys + args), head, head_count);
    to = put(to, keys_of(first, &first->shared));
    for (size_t i = 0; i < count; i++)
        to = put(to, keys_of(commands[i], &commands[i]->own));
    to = put(to, args_of(first, &first->shared));
    for (size_t i = 0; i < with_args; i++)
        to = put(to, args_of(commands[i], &commands[i]->own));
    out->len = (size_t)(to - out->data);
    return true;
}

bool pat__can_fuse(const pat__command *a, const pat__command *b) {
    return a->script == b->script && a->own.keys == b->own.keys && a->own.args == b->own.args &&
           pat__equal(keys_of(a, &a->shared), keys_of(b, &b->shared)) &&
           pat__equal(args_of(a, &a->shared), args_of(b, &b->shared));
}

int pat__key_slot(pat_str key) {
    pat_str rest = key;
    pat__split(&rest, '{');
    const pat_str tag = pat__split(&rest, '}');
    if (rest.ptr && tag.len > 0)
        key = tag;
    unsigned crc = 0; /* CRC-16/XMODEM, a byte at a time. */
    for (size_t i = 0; i < key.len; i++) {
        unsigned mixed = (crc >> 8 ^ (unsigned char)key.ptr[i]) & 0xff;
        mixed ^= mixed >> 4;
        crc = (crc << 8 ^ mixed << 12 ^ mixed << 5 ^ mixed) & 0xffff;
    }
    return (int)(crc % PAT__SLOTS);
}
