#include "patterns/membership/scan.h"

#include "core/number.h"
#include "patterns/membership/handle.h"

#include <stdlib.h>

/* Pages start small, since members may be large, and then aim at PAGE_BYTES. */
enum { MIN_PAGE = 32, FIRST_PAGE = 128, MAX_PAGE = 500, PAGE_BYTES = 256 * 1024 };

/* The witnesses stay among this many first members, unless the set grows several times over. */
enum { HEAD = 64 };

void pat__walk_free(pat__walk *walk) {
    pat__reply_free(walk->reply);
    free(walk->members);
    *walk = (pat__walk){0};
}

void pat__walk_begin(pat__walk *walk, pat_str key, int64_t size) {
    pat__walk_free(walk);
    *walk = (pat__walk){.key = key, .size = size, .page_size = FIRST_PAGE};
}

void pat__walk_send(pat__op *op, const pat__walk *walk) {
    pat__send_scan(op, &walk->key, 1, walk->cursor, walk->page_size);
}

static bool is_among_first(const redisReply *page, size_t count, pat_str member) {
    for (size_t i = 0; i < count && i < page->elements; i++)
        if (pat__equal(pat__string_at(page, i), member))
            return true;
    return false;
}

/* One bit for each member of a page rules out nearly all others at once. */
typedef struct {
    uint64_t words[4096];
} page_filter;

static uint64_t *filter_word(page_filter *filter, pat_str member, uint64_t *bit) {
    const uint64_t hash = pat__hash(member);
    *bit = UINT64_C(1) << hash % 64;
    return &filter->words[hash / 64 % PAT__COUNT(filter->words)];
}

static size_t new_members(const redisReply *page, const redisReply *before, page_filter *filter,
                          pat_str *members) {
    size_t count = 0;
    uint64_t bit;
    memset(filter, 0, sizeof *filter);
    for (size_t i = 0; before && i < before->elements; i++) {
        uint64_t *const word = filter_word(filter, pat__string_at(before, i), &bit);
        *word |= bit;
    }
    for (size_t i = 0; i < page->elements; i++) {
        const pat_str member = pat__string_at(page, i);
        const uint64_t *const word = filter_word(filter, member, &bit);
        if (!before || !(*word & bit) || !is_among_first(before, before->elements, member))
            members[count++] = member;
    }
    return count;
}

bool pat__walk_read(pat__op *op, pat__walk *walk, const pat__replies *replies) {
    size_t bytes = 0;
    const redisReply *const page = pat__read_scan(op, replies->at[0], &walk->cursor, &bytes);
    pat_str *const members =
        page ? pat__op_alloc_result(op, page->elements * sizeof *members + sizeof(page_filter))
             : NULL;
    if (!members)
        return false;
    walk->count = new_members(page, walk->reply ? walk->reply->element[1] : NULL,
                              (void *)(members + page->elements), members);
    free(walk->members);
    walk->members = members;
    pat__reply_free(walk->reply);
    walk->reply = replies->at[0];
    replies->at[0] = NULL;

    if (bytes > 0)
        walk->page_size = (size_t)pat__max(
            MIN_PAGE, pat__min(MAX_PAGE, (int64_t)(PAGE_BYTES * page->elements / bytes)));
    if (walk->pages++ == 0 && walk->cursor != 0) {
        walk->witness_count = pat__min_size(walk->count, PAT__WITNESSES);
        for (size_t i = 0; i < walk->witness_count; i++)
            walk->witnesses[i] = pat__op_copy(op, &members[i], 1);
    }
    return pat__op_ok(op);
}

void pat__send_probe(pat__op *op, pat_str key, const pat_str *members, size_t count) {
    pat__send(op, PAT_READS, "SMISMEMBER");
    PAT__KEY(op, key);
    for (size_t i = 0; i < count; i++)
        PAT__ARG(op, members[i]);
}

bool pat__check_probe(pat__op *op, const redisReply *reply, size_t count) {
    bool fits = pat__reply_has(reply, count);
    for (size_t i = 0; fits && i < count; i++)
        fits = reply->element[i]->type == REDIS_REPLY_INTEGER;
    return fits || pat__op_unexpected(op);
}

void pat__walk_send_check(pat__op *op, const pat__walk *walk) {
    pat__send(op, PAT_READS, "SCARD");
    PAT__KEY(op, walk->key);
    pat__send_scan(op, &walk->key, 1, 0, FIRST_PAGE);
    if (walk->witness_count > 0)
        pat__send_probe(op, walk->key, walk->witnesses, walk->witness_count);
}

bool pat__walk_was_sound(pat__op *op, pat__walk *walk, const pat__replies *replies) {
    int64_t size, cursor;
    size_t bytes = 0;
    if (!pat__reply_int(replies->at[0], &size) || size < 0)
        return pat__op_unexpected(op);
    const redisReply *const head = pat__read_scan(op, replies->at[1], &cursor, &bytes);
    if (!head ||
        (walk->witness_count > 0 && !pat__check_probe(op, replies->at[2], walk->witness_count)))
        return false;
    /* A set that has lost most of its members may have repeated more than the page before. */
    bool sound = size >= walk->size / 2;
    for (size_t i = 0; i < walk->witness_count; i++)
        sound &= replies->at[2]->element[i]->integer == 0 ||
                 is_among_first(head, HEAD, walk->witnesses[i]);
    walk->size = size;
    return sound;
}
