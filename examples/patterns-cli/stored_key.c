#include "stored_key.h"

#include <errno.h>
#include <stdlib.h>

/* A key is NAME:WORD, then for some words a variant, and then a hash tag. The first match holds. */
static const struct {
    const char *word;
    const char *variant_starts; /* The bytes that may follow the word. */
    key_kind kind;
    const char *holds;
} words[] = {
    {"sw", "123456789", KEY_SLIDING_WINDOW, "sliding-window"},
    {"fw", "123456789", KEY_FIXED_WINDOW, "fixed-window"},
    {"dw", "123456789", KEY_FIXED_WINDOW, "fixed-window"},
    {"sc", "123456789", KEY_SLIDING_COUNTER, "sliding-counter"},
    {"tb", "123456789", KEY_TOKEN_BUCKET, "token-bucket"},
    {"block", "", KEY_BLOCK, "blocks"},
    {"block-adopted", "", KEY_ADOPTED_BLOCK, "blocks"},
    {"session", "-", KEY_OTHER, "sessions"},
    {"sessions-of", "", KEY_OTHER, "session-users"},
    {"board-data", "", KEY_OTHER, "board-data"},
    {"board", "-@", KEY_BOARD, "board"},
    {"count", "@", KEY_COUNTER, "counters"},
    {"count-totals", "@", KEY_TOTALS, "totals"},
    {"count-once", ".", KEY_OTHER, "counter-receipts"},
    {"uniques", "-@", KEY_OTHER, "uniques"},
    {"set", "-@", KEY_OTHER, "sets"},
    {"online", "", KEY_OTHER, "presence"},
    {"lock", "", KEY_LOCK, "locks"},
    {"fence", "", KEY_FENCE, "fences"},
    {"permits", "", KEY_OTHER, "semaphores"},
    {"queue", "", KEY_OTHER, "queue"},
};

const char *holds_of(key_kind kind) {
    size_t i = 0;
    while (words[i].kind != kind)
        i++;
    return words[i].holds;
}

int compare(pat_str a, pat_str b) {
    const size_t common = a.len < b.len ? a.len : b.len;
    const int order = common > 0 ? memcmp(a.ptr, b.ptr, common) : 0;
    return order != 0 ? order : (a.len > b.len) - (a.len < b.len);
}

pat_str split(pat_str *rest, char separator) {
    const pat_str whole = *rest;
    const char *const at = whole.len > 0 ? memchr(whole.ptr, separator, whole.len) : NULL;
    const size_t length = at ? (size_t)(at - whole.ptr) : whole.len;
    *rest = at ? (pat_str){at + 1, whole.len - length - 1} : (pat_str){0};
    return (pat_str){whole.ptr, length};
}

bool parse_integer(pat_str text, int64_t *number) {
    char digits[24] = "", *end;
    if (text.len == 0 || text.len >= sizeof digits)
        return false;
    memcpy(digits, text.ptr, text.len);
    errno = 0;
    *number = strtoll(digits, &end, 10);
    return errno == 0 && end == digits + text.len;
}

static bool starts_with(pat_str text, const char *start) {
    return text.len >= strlen(start) && memcmp(text.ptr, start, strlen(start)) == 0;
}

/* Returns what follows the last colon, and leaves in *text what precedes it. */
static pat_str take_last_part(pat_str *text) {
    size_t at = text->len;
    while (at > 0 && text->ptr[at - 1] != ':')
        at--;
    const pat_str last = {text->ptr + at, text->len - at};
    text->len = at > 0 ? at - 1 : 0;
    return last;
}

static bool parse_word(pat_str text, stored_key *out) {
    for (size_t i = 0; i < sizeof words / sizeof *words; i++) {
        const size_t length = strlen(words[i].word);
        if (!starts_with(text, words[i].word) ||
            (text.len > length && !strchr(words[i].variant_starts, text.ptr[length])))
            continue;
        pat_str rest = {text.ptr + length, text.len - length};
        out->kind = words[i].kind;
        out->holds = words[i].holds;
        out->variant = split(&rest, '.'); /* Random text follows a dot. */
        return true;
    }
    return false;
}

static bool parse_window(stored_key *out, bool is_dated) {
    pat_str number = out->variant;
    out->variant = (pat_str){0};
    if (!parse_integer(split(&number, '@'), &out->window_ms) ||
        out->window_ms > PAT_MAX_DURATION_MS)
        return false;
    if (is_dated)
        return parse_integer(number, &out->end_ms) && out->end_ms > 0;
    return !number.ptr || (parse_integer(number, &out->window) && out->window >= 0 &&
                           out->window <= INT64_MAX / out->window_ms);
}

/* tail follows the opening brace: ":SUBJECT}", "@GROUP}SUBJECT" or "TAG}SUBJECT". */
static bool parse_subject(pat_str tail, stored_key *out) {
    if (starts_with(tail, ":") && out->kind != KEY_ADOPTED_BLOCK) {
        out->subject = (pat_str){tail.ptr + 1, tail.len - 2};
        return tail.ptr[tail.len - 1] == '}';
    }
    const pat_str tag = split(&tail, '}');
    if (starts_with(tag, "@"))
        out->group = (pat_str){tag.ptr + 1, tag.len - 1};
    out->subject = tail;
    return tail.ptr != NULL;
}

bool parse_key(pat_str key, stored_key *out) {
    *out = (stored_key){.window = -1};
    if (!key.ptr)
        return false;
    pat_str tail = key;
    out->name = split(&tail, '{');
    pat_str shards = take_last_part(&out->name);
    const bool beside_board = equal(shards, pat_cstr("stamps")) ||
                              equal(shards, pat_cstr("levels")) || starts_with(shards, "union-");
    if (beside_board)
        shards = take_last_part(&out->name);
    const bool is_dated = starts_with(shards, "dw");
    int64_t count = 0;
    if (out->name.len == 0 || !parse_word(split(&shards, '/'), out) ||
        (shards.ptr && (!parse_integer(shards, &count) || count < 1 || count > 16384)) ||
        (is_limit(out->kind) && !parse_window(out, is_dated)) ||
        (beside_board && out->kind != KEY_BOARD))
        return false;
    out->shards = (int)count;
    return tail.ptr ? parse_subject(tail, out) : starts_with(pat_cstr(out->holds), "board");
}
