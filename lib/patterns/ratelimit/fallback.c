/* Whatever the algorithm, a subject has a short log of what it spent and until when that counts:
 * the end of a fixed window, or else a window later. A full log joins two entries under the later
 * time, which errs towards the limit. */
#include "patterns/ratelimit/fallback.h"

#include "core/clock.h"
#include "core/number.h"

/* At its capacity the table is half full, so that few buckets overflow by chance. */
enum { WAYS = 16, SUBJECTS_PER_BUCKET = WAYS / 2, ENTRIES = 8 };

#define MAX_DEBT (2 * PAT_MAX_QUOTA)

typedef struct {
    int64_t until_ms, units;
} entry;

/* Its entries are in the order of their times. */
typedef struct {
    pat__subject_id id;
    int64_t limit; /* That of the latest spending. */
    size_t count;
    entry entries[ENTRIES];
} spending_log;

typedef struct {
    atomic_bool busy;
    spending_log ways[WAYS];
} bucket;

struct pat_fallback {
    pat__subject_table table;
};

pat_fallback *pat_fallback_new(size_t capacity, pat_error *err) {
    return pat__subject_table_new(capacity, SUBJECTS_PER_BUCKET, sizeof(bucket), err);
}

void pat_fallback_free(pat_fallback *fallback) {
    pat__handle_release(fallback);
}

static int64_t units_in_use(const spending_log *log, int64_t now_ms) {
    int64_t units = 0;
    for (size_t i = 0; i < log->count; i++)
        units += log->entries[i].until_ms > now_ms ? log->entries[i].units : 0;
    return units;
}

/* The time until no more than target is in use. */
static int64_t wait_ms(const spending_log *log, int64_t now_ms, int64_t target) {
    int64_t units = 0;
    for (size_t i = log->count; i-- > 0;)
        if ((units += log->entries[i].units) > target)
            return log->entries[i].until_ms - now_ms;
    return 0;
}

static void remove_entry(spending_log *log, size_t index) {
    log->count--;
    memmove(&log->entries[index], &log->entries[index + 1], (log->count - index) * sizeof(entry));
}

/* Joins the two entries for which that holds back the fewest units for the shortest time. */
static void make_room(spending_log *log) {
    size_t chosen = 0;
    double least = 0;
    for (size_t i = 0; i + 1 < log->count; i++) {
        const entry *const one = &log->entries[i];
        const double held_back = (double)one->units * (double)(one[1].until_ms - one->until_ms);
        if (i == 0 || held_back < least) {
            chosen = i;
            least = held_back;
        }
    }
    log->entries[chosen + 1].units += log->entries[chosen].units;
    remove_entry(log, chosen);
}

/* Returns the time of the entry that holds them. */
static int64_t add_units(spending_log *log, int64_t until_ms, int64_t units) {
    if (log->count == 0 || log->entries[log->count - 1].until_ms < until_ms) {
        if (log->count == ENTRIES)
            make_room(log);
        log->entries[log->count++] = (entry){.until_ms = until_ms};
    }
    log->entries[log->count - 1].units += units;
    return log->entries[log->count - 1].until_ms;
}

/* A subject's log, while its bucket is locked. */
typedef struct {
    bucket *place;     /* NULL if it could not be locked. */
    spending_log *log; /* Points to fresh if the table has none. */
    spending_log fresh;
    int64_t now_ms, until_ms; /* The second is for what is spent now. */
} visit;

static bool begin_visit(visit *self, pat__local_count count) {
    const pat_ratelimit *const limiter = count.limiter;
    *self = (visit){.fresh.id = count.id, .log = &self->fresh};
    self->fresh.id.words[1] ^= pat__limiter_tally(limiter);
    self->place = pat__subject_table_lock(&limiter->fallback->table, count.id, PAT__MANY_TRIES);
    if (!self->place)
        return false;
    self->now_ms = limiter->clock.now_ms ? count.now_ms : pat__unix_ms();
    self->until_ms = limiter->algorithm == PAT_FIXED_WINDOW
                         ? pat__window_at(&limiter->windows, self->now_ms).end_ms
                         : self->now_ms + limiter->windows.length_ms;
    for (spending_log *way = self->place->ways; way < self->place->ways + WAYS; way++)
        if (pat__same_subject(way->id, self->fresh.id))
            self->log = way;
    spending_log *const log = self->log;
    while (log->count > 0 && log->entries[0].until_ms <= self->now_ms)
        remove_entry(log, 0);
    /* After this machine's clock has stepped back, what lies ahead counts as spent just now. */
    for (size_t i = 0; !limiter->clock.now_ms && i < log->count; i++)
        log->entries[i].until_ms = pat__min(log->entries[i].until_ms, self->until_ms);
    return true;
}

/* A new subject takes the place of the one that has used least of its limit, so a flood of them
 * does not free those that are being refused. */
static void end_visit(visit *self) {
    spending_log *chosen = NULL;
    double least = 0;
    for (size_t i = 0; self->fresh.count > 0 && i < WAYS; i++) {
        spending_log *const way = &self->place->ways[i];
        const double share =
            (double)units_in_use(way, self->now_ms) / (double)pat__max(1, way->limit);
        if (!chosen || share < least) {
            chosen = way;
            least = share;
        }
    }
    if (chosen)
        *chosen = self->fresh;
    pat__subject_table_unlock(self->place);
}

pat_verdict pat__fallback_check(pat__local_count count, int64_t cost, pat__spending spending) {
    const int64_t limit = count.limiter->fallback_limit;
    pat_verdict verdict = {
        .degraded = true, .limit = limit, .retry_after_ms = count.limiter->windows.length_ms};
    visit self;
    if (!begin_visit(&self, count))
        return verdict;
    int64_t used = units_in_use(self.log, self.now_ms);
    verdict.allowed = spending == PAT__FORCE || cost == 0 || used + cost <= limit;
    if (verdict.allowed && spending != PAT__LOOK && cost > 0 && used < MAX_DEBT) {
        verdict.spent = pat__min(cost, MAX_DEBT - used);
        verdict.receipt = add_units(self.log, self.until_ms, verdict.spent);
        self.log->limit = limit;
        used += verdict.spent;
    }
    verdict.remaining = pat__max(0, limit - used);
    verdict.reset_after_ms = wait_ms(self.log, self.now_ms, 0);
    verdict.more_after_ms =
        used > 0 ? wait_ms(self.log, self.now_ms, pat__min(used, limit) - 1) : 0;
    if (cost <= limit || verdict.allowed)
        verdict.retry_after_ms = verdict.allowed ? 0 : wait_ms(self.log, self.now_ms, limit - cost);
    end_visit(&self);
    return verdict;
}

void pat__fallback_refund(pat__local_count count, int64_t amount, int64_t receipt) {
    visit self;
    if (!begin_visit(&self, count))
        return;
    size_t at = 0;
    while (at < self.log->count && self.log->entries[at].until_ms < receipt)
        at++;
    if (receipt > self.now_ms && at < self.log->count) {
        self.log->entries[at].units -= amount;
        if (self.log->entries[at].units <= 0)
            remove_entry(self.log, at);
    }
    end_visit(&self);
}

void pat__fallback_reset(pat__local_count count) {
    visit self;
    if (!begin_visit(&self, count))
        return;
    self.log->count = 0;
    end_visit(&self);
}
