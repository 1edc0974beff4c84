#include "core/wire.h"

#include "core/number.h"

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
        if (!pat__equal(pat__encoded_args(first, &first->own),
                        pat__encoded_args(commands[i], &commands[i]->own)))
            return count;
    return 1;
}

bool pat__write_call(pat__buffer *out, const pat__script *script, pat__command *const *commands,
                     size_t count, bool by_source) {
    const pat__command *const first = commands[0];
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
    to = put(to, pat__encoded_keys(first, &first->shared));
    for (size_t i = 0; i < count; i++)
        to = put(to, pat__encoded_keys(commands[i], &commands[i]->own));
    to = put(to, pat__encoded_args(first, &first->shared));
    for (size_t i = 0; i < with_args; i++)
        to = put(to, pat__encoded_args(commands[i], &commands[i]->own));
    out->len = (size_t)(to - out->data);
    return true;
}

pat_str pat__take_word(pat_str *encoded) {
    const char *at = encoded->ptr + 1;
    size_t length = 0;
    for (; *at != '\r'; at++)
        length = length * 10 + (size_t)(*at - '0');
    *encoded = pat__skip(*encoded, (size_t)(at - encoded->ptr) + 2 + length + 2);
    return (pat_str){at + 2, length};
}

pat_str pat__command_key(const pat__command *command) {
    if (!command->keyed)
        return (pat_str){NULL, 0};
    return (pat_str){command->op->words.data + command->key_at, command->key_length};
}

pat__key_cursor pat__keys_of(const pat__command *command) {
    if (!command->script)
        return (pat__key_cursor){.plain = pat__command_key(command)};
    return (pat__key_cursor){.shared = pat__encoded_keys(command, &command->shared),
                             .own = pat__encoded_keys(command, &command->own)};
}

bool pat__next_key(pat__key_cursor *cursor, pat_str *key) {
    pat_str *const encoded = cursor->shared.len > 0 ? &cursor->shared : &cursor->own;
    *key = encoded->len > 0 ? pat__take_word(encoded) : cursor->plain;
    cursor->plain.ptr = NULL;
    return key->ptr != NULL;
}

/* The words that commands must share to be fused: all of them, if they merge when equal. */
static pat_str common_words(const pat__command *command) {
    const pat__words *const shared = &command->shared, *const own = &command->own;
    return (pat_str){command->op->words.data + shared->start,
                     shared->key_bytes + shared->arg_bytes +
                         (command->merge_equal ? own->key_bytes + own->arg_bytes : 0)};
}

/* ACL rules usually go by name, so a name that is forbidden does not get other names' calls
 * refused. */
static pat_str name_of(const pat__command *command) {
    const pat__handle *const handle = command->op->handle;
    return handle ? handle->name : PAT__LIT("");
}

bool pat__can_fuse(const pat__command *a, const pat__command *b) {
    return a->script == b->script && a->rewrite == b->rewrite && a->merge_equal == b->merge_equal &&
           a->accepts_error == b->accepts_error && a->shared.keys == b->shared.keys &&
           a->own.keys == b->own.keys && a->own.args == b->own.args &&
           pat__equal(common_words(a), common_words(b)) && pat__equal(name_of(a), name_of(b));
}

uint64_t pat__fusion_hash(const pat__command *command) {
    const uint64_t kind = (uintptr_t)command->script + (uintptr_t)command->rewrite +
                          (uint64_t)command->slot + ((uint64_t)command->own.args << 14);
    return pat__hash(common_words(command)) + pat__hash(name_of(command)) +
           (kind * UINT64_C(0x9e3779b97f4a7c15) >> 40);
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

pat_str pat__tag_for_slot_of(pat_str key, pat__digits *digits) {
    pat_str rest = key;
    pat__split(&rest, '{');
    const pat_str own = pat__split(&rest, '}');
    if (rest.ptr && own.len > 0)
        return own;
    if (key.len > 0 && !memchr(key.ptr, '}', key.len))
        return key;
    /* The whole key is hashed, but a tag cannot be empty or hold a '}'. Search for a number in the
     * same slot: every slot has one below 110,000. */
    const int slot = pat__key_slot(key);
    int64_t number = 0;
    while (pat__key_slot(pat__format_int(digits, number)) != slot)
        number++;
    return pat__format_int(digits, number);
}
