#include "patterns/membership/scan.h"

#include "core/number.h"
#include "patterns/membership/handle.h"

#include <stdlib.h>

/* Pages start small, since members may be large, and then aim at PAGE_BYTES. */
enum { MIN_PAGE = 32, FIRST_PAGE = 128, MAX_PAGE = 500, PAGE_BYTES = 256 * 1024 };

/* The samples stay among this many first members, unless the set grows several times over. */
enum { HEAD_SIZE = 64 };

void pat__scan_free(pat__scan *scan) {
    pat__reply_free(scan->reply);
    free(scan->members);
    *scan = (pat__scan){0};
}

void pat__scan_begin(pat__scan *scan, pat_str key, int64_t size) {
    pat__scan_free(scan);
    *scan = (pat__scan){.key = key, .size = size, .page_size = FIRST_PAGE};
}

void pat__scan_send(pat__op *op, const pat__scan *scan) {
    pat__send_sscan(op, scan->key, scan->cursor, scan->page_size);
}

static bool is_among_first(const redisReply *page, size_t count, pat_str member) {
    for (size_t i = 0; i < count && i < page->elements; i++)
        if (pat__equal(pat__string_at(page, i), member))
            return true;
    return false;
}

/* A Bloom filter of the previous page, which saves searching it for nearly every member. */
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

bool pat__scan_read(pat__op *op, pat__scan *scan, const pat__replies *replies) {
    size_t bytes = 0;
    const redisReply *const page = pat__read_sscan(op, replies->at[0], &scan->cursor, &bytes);
    pat_str *const members =
        page ? pat__op_alloc_result(op, page->elements * sizeof *members + sizeof(page_filter))
             : NULL;
    if (!members)
        return false;
    scan->count = new_members(page, scan->reply ? scan->reply->element[1] : NULL,
                              (void *)(members + page->elements), members);
    free(scan->members);
    scan->members = members;
    pat__reply_free(scan->reply);
    scan->reply = replies->at[0];
    replies->at[0] = NULL;

    if (bytes > 0)
        scan->page_size = (size_t)pat__max(
            MIN_PAGE, pat__min(MAX_PAGE, (int64_t)(PAGE_BYTES * page->elements / bytes)));
    if (scan->pages++ == 0 && scan->cursor != 0) {
        scan->sample_count = pat__min_size(scan->count, PAT__SCAN_SAMPLES);
        for (size_t i = 0; i < scan->sample_count; i++)
            scan->samples[i] = pat__op_copy(op, &members[i], 1);
    }
    return pat__op_ok(op);
}

void pat__send_smismember(pat__op *op, pat_str key, const pat_str *members, size_t count) {
    pat__send(op, PAT_READS, "SMISMEMBER");
    PAT__KEY(op, key);
    for (size_t i = 0; i < count; i++)
        PAT__ARG(op, members[i]);
}

bool pat__check_smismember(pat__op *op, const redisReply *reply, size_t count) {
    bool fits = pat__reply_has(reply, count);
    for (size_t i = 0; fits && i < count; i++)
        fits = reply->element[i]->type == REDIS_REPLY_INTEGER;
    return fits || pat__op_unexpected(op);
}

void pat__scan_send_check(pat__op *op, const pat__scan *scan) {
    pat__send(op, PAT_READS, "SCARD");
    PAT__KEY(op, scan->key);
    pat__send_sscan(op, scan->key, 0, FIRST_PAGE);
    if (scan->sample_count > 0)
        pat__send_smismember(op, scan->key, scan->samples, scan->sample_count);
}

bool pat__scan_was_complete(pat__op *op, pat__scan *scan, const pat__replies *replies) {
    int64_t size, cursor;
    size_t bytes = 0;
    if (!pat__reply_int(replies->at[0], &size) || size < 0)
        return pat__op_unexpected(op);
    const redisReply *const head = pat__read_sscan(op, replies->at[1], &cursor, &bytes);
    if (!head ||
        (scan->sample_count > 0 && !pat__check_smismember(op, replies->at[2], scan->sample_count)))
        return false;
    /* If the set has lost most of its members, SSCAN may have repeated more than one page. */
    bool complete = size >= scan->size / 2;
    for (size_t i = 0; i < scan->sample_count; i++)
        complete &= replies->at[2]->element[i]->integer == 0 ||
                    is_among_first(head, HEAD_SIZE, scan->samples[i]);
    scan->size = size;
    return complete;
}
