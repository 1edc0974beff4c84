/* A refused command is replaced by one that the server does not know. The server's error then takes
 * the right place among the replies, also on a subscribed connection, and aborts a transaction.
 * Only the error's text remains to be changed. */
#include "managed.h"
#include "base.h"

#include <stdlib.h>
#include <strings.h>

enum { SLOTS = 16384, NO_KEYS = -1, SEVERAL_SLOTS = -2 };

typedef enum { CROSS_SLOT, TOO_MANY_WORDS, NOT_OFFERED } refusal;

/* The stand-ins' names all have 11 bytes. */
#define REFUSAL(name, error) \
    { name, "*1\r\n$11\r\n" name "\r\n", error "\r\n" }
static const struct {
    const char *name, *stand_in, *error;
} refusals[] = {
    [CROSS_SLOT] = REFUSAL("refuse-slot", "-CROSSSLOT Keys in request don't hash to the same slot"),
    [TOO_MANY_WORDS] = REFUSAL("refuse-size", "-ERR too many arguments in one request"),
    [NOT_OFFERED] = REFUSAL("refuse-name", "-ERR unknown command"),
};

static const char not_offered[] = "config psubscribe punsubscribe wait waitaof";

/* Where the keys of a command are. Any command that is not listed has one, as its first argument.
 */
static const struct key_layout {
    const char *commands;
    size_t leading;  /* The first arguments are this many keys, or all that there are. */
    size_t trailing; /* The last arguments are this many that are never keys. */
    size_t stride;   /* From one leading key to the next, if not 1. */
    size_t count_at; /* This word, if not 0, says how many keys follow it. */
    bool streams;    /* The word STREAMS is followed by keys, and as many ids. */
} key_layouts[] = {
    {.commands =
         "acl asking auth client cluster command dbsize debug discard echo exec flushall flushdb "
         "function hello info keys memory multi object ping publish pubsub quit randomkey readonly "
         "reset role scan "
         "script select slowlog subscribe time unsubscribe unwatch xgroup xinfo"},
    {"del exists mget pfcount pfmerge sdiff sdiffstore sinter sinterstore ssubscribe sunion "
     "sunionstore sunsubscribe touch unlink watch",
     .leading = MANAGED_MAX_WORDS},
    {"mset msetnx", .leading = MANAGED_MAX_WORDS, .stride = 2},
    {"blpop brpop bzpopmax bzpopmin", .leading = MANAGED_MAX_WORDS, .trailing = 1},
    {"blmove brpoplpush copy lmove rename renamenx rpoplpush smove zrangestore", .leading = 2},
    {"lmpop sintercard zdiff zinter zintercard zmpop zunion", .count_at = 1},
    {"blmpop bzmpop eval eval_ro evalsha evalsha_ro fcall fcall_ro", .count_at = 2},
    {"zdiffstore zinterstore zunionstore", .leading = 1, .count_at = 2},
    {"xread xreadgroup", .streams = true},
};

typedef struct {
    pat_str at[MANAGED_MAX_WORDS];
    size_t count;
} word_list;

static unsigned crc16(pat_str bytes) {
    unsigned crc = 0;
    for (size_t i = 0; i < bytes.len; i++) {
        crc ^= (unsigned)(unsigned char)bytes.ptr[i] << 8;
        for (int bit = 0; bit < 8; bit++)
            crc = (crc & 0x8000 ? crc << 1 ^ 0x1021 : crc << 1) & 0xffff;
    }
    return crc;
}

int managed_slot(pat_str key, tag_policy policy) {
    const char *const open = memchr(key.ptr, '{', key.len);
    if (open) {
        const size_t rest = (size_t)(key.ptr + key.len - open);
        const char *close =
            policy == TAG_TO_LAST_BRACE ? memrchr(open, '}', rest) : memchr(open, '}', rest);
        if (close && close > open + 1)
            key = (pat_str){open + 1, (size_t)(close - open - 1)};
    }
    return (int)(crc16(key) % SLOTS);
}

/* Whether word, in any case, is one of the names, which are separated by spaces. */
static bool is_among(pat_str word, const char *names) {
    for (size_t length; *names; names += length + (names[length] == ' ')) {
        length = strcspn(names, " ");
        if (length == word.len && strncasecmp(names, word.ptr, length) == 0)
            return true;
    }
    return false;
}

/* Returns false if there are too many. An inline command has no words. */
static bool split_words(pat_str command, word_list *words) {
    char *next = NULL;
    words->count = command.ptr[0] == '*' ? strtoul(command.ptr + 1, &next, 10) : 0;
    if (words->count > MANAGED_MAX_WORDS)
        return false;
    for (size_t i = 0; i < words->count; i++) {
        const size_t length = strtoul(next + strlen("\r\n$"), &next, 10);
        next += strlen("\r\n");
        words->at[i] = (pat_str){next, length};
        next += length;
    }
    return true;
}

static struct key_layout layout_of(pat_str name) {
    for (size_t i = 0; i < COUNT_OF(key_layouts); i++)
        if (is_among(name, key_layouts[i].commands))
            return key_layouts[i];
    return (struct key_layout){.leading = 1};
}

/* The slot of some keys together with others: a slot, NO_KEYS or SEVERAL_SLOTS. */
static int join_slots(int a, int b) {
    return a == NO_KEYS ? b : b == NO_KEYS || a == b ? a : SEVERAL_SLOTS;
}

static int slot_of_range(const word_list *words, size_t first, size_t end, size_t stride,
                         tag_policy policy) {
    int slot = NO_KEYS;
    for (size_t i = first; i < end && i < words->count; i += stride)
        slot = join_slots(slot, managed_slot(words->at[i], policy));
    return slot;
}

static int slot_of_streams(const word_list *words, tag_policy policy) {
    /* XREADGROUP begins with GROUP and two names, either of which may be "streams". */
    size_t at = is_among(words->at[0], "xreadgroup") ? 4 : 1;
    while (at < words->count && !is_among(words->at[at++], "streams"))
        continue;
    return slot_of_range(words, at, (at + words->count) / 2, 1, policy);
}

static int slot_of_command(const word_list *words, tag_policy policy) {
    const struct key_layout layout = layout_of(words->at[0]);
    if (layout.streams)
        return slot_of_streams(words, policy);
    const size_t last = words->count - layout.trailing;
    const int slot = slot_of_range(words, 1, 1 + layout.leading < last ? 1 + layout.leading : last,
                                   layout.stride ? layout.stride : 1, policy);
    if (layout.count_at == 0 || layout.count_at >= words->count)
        return slot;
    const size_t first = layout.count_at + 1,
                 count = strtoul(words->at[layout.count_at].ptr, NULL, 10);
    return join_slots(slot, slot_of_range(words, first, first + count, 1, policy));
}

static pat_str stand_in(refusal why) {
    return pat_cstr(refusals[why].stand_in);
}

pat_str managed_refusal(managed_session *session, tag_policy policy, pat_str command) {
    word_list words;
    if (!split_words(command, &words))
        return stand_in(TOO_MANY_WORDS);
    if (words.count == 0)
        return (pat_str){0};
    if (is_among(words.at[0], not_offered))
        return stand_in(NOT_OFFERED);
    if (is_among(words.at[0], "multi exec discard reset"))
        *session = (managed_session){is_among(words.at[0], "multi"), NO_KEYS};

    const int slot = join_slots(session->in_transaction ? session->slot : NO_KEYS,
                                slot_of_command(&words, policy));
    if (slot == SEVERAL_SLOTS)
        return stand_in(CROSS_SLOT);
    session->slot = slot;
    return (pat_str){0};
}

pat_str managed_reply(pat_str reply) {
    for (size_t i = 0; reply.ptr[0] == '-' && i < COUNT_OF(refusals); i++)
        if (memmem(reply.ptr, reply.len, refusals[i].name, strlen(refusals[i].name)))
            return pat_cstr(refusals[i].error);
    return reply;
}
