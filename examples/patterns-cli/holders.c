/* patterns-cli locks */
#include "command.h"
#include "kept.h"
#include "keyspace.h"
#include "stored_key.h"

#include <stdlib.h>

enum { LOCK_SHARDS = 512 };

typedef struct {
    pat_str key, resource, owner;
    int64_t fence, ttl_ms;
} holding;

typedef struct {
    const char *name, *resource; /* Without a resource, all are wanted. */
    bool name_is_used;
    holding *locks;
    size_t count;
} holders;

static void add_lock(holders *self, pat_str key, pat_str resource) {
    self->locks = with_room(self->locks, self->count, sizeof *self->locks);
    self->locks[self->count++] =
        (holding){.key = keep_bytes(key), .resource = keep_bytes(resource)};
}

static void consider_key(pat_str key, void *arg) {
    holders *const self = arg;
    stored_key parts;
    if (!parse_key(key, &parts) || !equal(parts.name, pat_cstr(self->name)))
        return;
    self->name_is_used |= parts.kind == KEY_LOCK || parts.kind == KEY_FENCE;
    if (parts.kind == KEY_LOCK && !self->resource)
        add_lock(self, key, parts.subject);
}

/* The library stores "OWNER FENCE", and perhaps a "!". Any other value is shown whole. */
static void parse_holder(pat_str stored, holding *lock) {
    pat_str rest = stored;
    lock->owner = split(&rest, ' ');
    if (!parse_integer(split(&rest, '!'), &lock->fence)) {
        lock->owner = stored;
        lock->fence = 0;
    }
}

static int compare_locks(const void *a, const void *b) {
    return compare(((const holding *)a)->resource, ((const holding *)b)->resource);
}

/* Keeps only the locks that are held, each once. */
static int read_holders(pat_client *db, holders *self) {
    if (self->count > 1)
        qsort(self->locks, self->count, sizeof *self->locks, compare_locks);
    size_t held = 0;
    for (size_t i = 0; i < self->count; i++) {
        holding lock = self->locks[i];
        redisReply *reply;
        int code = read_ttl(db, lock.key, &lock.ttl_ms);
        if (code != EXIT_DONE || (code = read_key(db, "GET", lock.key, &reply)) != EXIT_DONE)
            return code;
        if (text_of(reply).ptr && !(held > 0 && equal(self->locks[held - 1].key, lock.key))) {
            parse_holder(keep_bytes(text_of(reply)), &lock);
            self->locks[held++] = lock;
        }
        freeReplyObject(reply);
    }
    self->count = held;
    return EXIT_DONE;
}

static row holder_row(const void *source, size_t index) {
    const holding *const lock = &((const holding *)source)[index];
    return (row){{
        text_value("resource", lock->resource),
        text_value("owner", lock->owner),
        absent_if(lock->fence == 0, number_value("fence", lock->fence)),
        absent_if(lock->ttl_ms < 0, duration_value("ttl", lock->ttl_ms)),
    }};
}

static int show_holders(pat_client *db, const request *asked) {
    holders self = {.name = asked->operands[0], .resource = asked->operands[1]};
    const pat_str resource = pat_cstr(self.resource);
    const bool is_key = asked->given & OPT(KEY);
    if (is_key && self.resource)
        return report_failure(EXIT_USAGE, "give either a RESOURCE or --key");
    if (is_key)
        add_lock(&self, pat_cstr(self.name), pat_cstr(self.name));
    else if (self.resource)
        add_lock(&self,
                 pat_cstr(keep_format("%s:lock{%d}%s", self.name, key_slot(resource) % LOCK_SHARDS,
                                      self.resource)),
                 resource);
    int code = read_holders(db, &self);

    /* A free lock looks like a mistyped name, unless the name has other keys. */
    if (code == EXIT_DONE && self.count == 0 && !is_key) {
        pat_error err;
        if (scan_keys(db, keep_format("%s:", self.name), consider_key, &self, &err) == PAT_OK) {
            if (!self.name_is_used)
                report_warning("nothing matched: no lock was ever taken under %s",
                               quoted(self.name).text);
        } else if (self.resource) {
            report_warning("the name could not be verified: %s", err.message);
        } else {
            return report_error(&err);
        }
        code = read_holders(db, &self);
    }
    if (code != EXIT_DONE)
        return code;
    report_value(flag_value("held", self.count > 0));
    report_table("locks", holder_row, self.locks, self.count);
    return self.count > 0 ? EXIT_DONE : EXIT_NO;
}

const command locks_command = {
    .topic = "locks",
    .verb = "show",
    .operands = "NAME [RESOURCE]",
    .min_operands = 1,
    .max_operands = 2,
    .accepts = OPT(KEY),
    .summary = "Show who holds a lock, or every lock of a name",
    .details = "For a lock with a key_template, give its key and --key.\n"
               "Exits with 1 if nothing is held.",
    .run = show_holders,
};
