/* Intersections and unions. Some of the sets are scanned a page at a time. The members of each page
 * are looked up in other sets, and those that are kept are counted or added to a draft:
 *
 *                    scans                     keeps a member that is in
 *   intersection     the smallest set          all the others
 *   counted union    all but the largest       none of the larger ones
 *   stored union     all                       any (the draft drops duplicates)
 *
 * Every command but the last names one key, so the sets may be on any nodes. */
#include "patterns/membership/combine.h"

#include "core/number.h"
#include "patterns/membership/extend_draft.lua.h"
#include "patterns/membership/publish_draft.lua.h"

#include <stdlib.h>

enum { DRAFT_TTL_MS = 5 * 60 * 1000, MAX_RESTARTS = 8 };

static void proceed(pat__combine_op *self);

static bool stores(const pat__combine_op *self) {
    return self->draft.len > 0;
}

static bool read_draft_size(pat__combine_op *self, const redisReply *reply) {
    if (!pat__reply_int(reply, &self->size) || self->size < -1)
        return pat__op_unexpected(&self->op);
    return self->size >= 0 ||
           pat__op_fail(&self->op, PAT_EUNAVAILABLE,
                        "the unfinished result was lost to expiry, eviction or a failover, and the "
                        "stored set is unchanged: run it again");
}

static void read_published(pat__op *op, const pat__replies *replies) {
    pat__combine_op *const self = (pat__combine_op *)op;
    if (read_draft_size(self, replies->at[0]))
        *(int64_t *)op->out = self->size;
}

static void finish(pat__combine_op *self) {
    pat__op *const op = &self->op;
    if (!stores(self)) {
        *(int64_t *)op->out = self->size;
        return;
    }
    pat__call(op, &publish_draft_lua);
    PAT__KEY(op, self->draft);
    PAT__KEY(op, self->target);
    PAT__KEY(op, self->draft, PAT__LIT("-absent"));
    pat__arg_int(op, self->size);
    pat__arg_int(op, self->ttl_ms > 0 ? -self->ttl_ms
                                      : pat__periodic_expiry(op->handle, &self->moment));
    op->step = read_published;
}

static void scan_source(pat__combine_op *self, size_t index) {
    if (index >= self->count || (self->combination == PAT__INTERSECTION && index > 0)) {
        finish(self);
        return;
    }
    self->scanned = index;
    self->size_before_scan = self->size;
    pat__scan_begin(&self->scan, self->sources[index].key, self->sources[index].size);
    proceed(self);
}

static void read_check(pat__op *op, const pat__replies *replies) {
    pat__combine_op *const self = (pat__combine_op *)op;
    if (pat__scan_was_complete(op, &self->scan, replies)) {
        scan_source(self, self->scanned + 1);
    } else if (self->restarts++ == MAX_RESTARTS) {
        pat__op_fail(op, PAT_EUNAVAILABLE, "a set keeps being replaced or moved while it is read");
    } else if (pat__op_ok(op)) {
        if (!stores(self))
            self->size = self->size_before_scan;
        self->sources[self->scanned].size = self->scan.size;
        scan_source(self, self->scanned);
    }
}

static void read_page(pat__op *op, const pat__replies *replies) {
    pat__combine_op *const self = (pat__combine_op *)op;
    self->next_lookup = self->combination == PAT__INTERSECTION ? 1 : 0;
    if (pat__scan_read(op, &self->scan, replies))
        proceed(self);
}

static void read_lookup(pat__op *op, const pat__replies *replies) {
    pat__combine_op *const self = (pat__combine_op *)op;
    pat__scan *const scan = &self->scan;
    if (!pat__check_smismember(op, replies->at[0], scan->count))
        return;
    size_t kept = 0;
    for (size_t i = 0; i < scan->count; i++)
        if ((replies->at[0]->element[i]->integer != 0) == (self->combination == PAT__INTERSECTION))
            scan->members[kept++] = scan->members[i];
    scan->count = kept;
    proceed(self);
}

static void read_extended(pat__op *op, const pat__replies *replies) {
    pat__combine_op *const self = (pat__combine_op *)op;
    self->scan.count = 0;
    if (read_draft_size(self, replies->at[0]))
        proceed(self);
}

static void extend_draft(pat__combine_op *self) {
    pat__op *const op = &self->op;
    pat__call(op, &extend_draft_lua);
    PAT__KEY(op, self->draft);
    pat__arg_int(op, self->size);
    pat__arg_int(op, DRAFT_TTL_MS);
    for (size_t i = 0; i < self->scan.count; i++)
        PAT__ARG(op, self->scan.members[i]);
    op->step = read_extended;
}

static size_t sources_to_look_in(const pat__combine_op *self) {
    return self->combination == PAT__INTERSECTION ? self->count : stores(self) ? 0 : self->scanned;
}

static void proceed(pat__combine_op *self) {
    pat__op *const op = &self->op;
    pat__scan *const scan = &self->scan;
    pat__op_progress(op);
    if (scan->count > 0 && self->next_lookup < sources_to_look_in(self)) {
        pat__send_smismember(op, self->sources[self->next_lookup++].key, scan->members,
                             scan->count);
        op->step = read_lookup;
        return;
    }
    if (scan->count > 0 && stores(self)) {
        extend_draft(self);
        return;
    }
    self->size += (int64_t)scan->count;
    if (pat__scan_has_more(scan)) {
        pat__scan_send(op, scan);
        op->step = read_page;
    } else if (scan->pages > 1) {
        pat__scan_send_check(op, scan);
        op->step = read_check;
    } else {
        scan_source(self, self->scanned + 1);
    }
}

static int smallest_first(const void *left, const void *right) {
    const int64_t a = ((const pat__source *)left)->size, b = ((const pat__source *)right)->size;
    return (a > b) - (a < b);
}

static int largest_first(const void *a, const void *b) {
    return -smallest_first(a, b);
}

void pat__combine_start(pat__op *op, const pat__replies *replies) {
    pat__combine_op *const self = (pat__combine_op *)op;
    pat__source *const sources = self->sources;
    for (size_t i = 0; i < self->count; i++)
        if (!pat__reply_int(replies->at[i], &sources[i].size) || sources[i].size < 0 ||
            sources[i].size > PAT__MAX_EXACT) {
            pat__op_unexpected(op);
            return;
        }
    qsort(sources, self->count, sizeof *sources,
          self->combination == PAT__INTERSECTION ? smallest_first : largest_first);
    if (sources[0].size == 0)
        self->count = 0;
    while (self->count > 0 && sources[self->count - 1].size == 0)
        self->count--;
    const bool first_counts_whole =
        !stores(self) && (self->combination == PAT__UNION || self->count == 1);
    if (first_counts_whole)
        self->size = sources[0].size;
    scan_source(self, first_counts_whole ? 1 : 0);
}
