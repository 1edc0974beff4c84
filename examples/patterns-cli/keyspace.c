#include "keyspace.h"

#include "command.h"
#include "kept.h"
#include "stored_key.h"

enum { SLOTS = 16384 };

/* pat_command() routes by its first argument, which for SCAN is the cursor. A script goes to the
 * owner of its key, so on a cluster this one is given a key that it never touches. */
static const char scan_script[] =
    "#!lua flags=no-writes\nreturn redis.call('SCAN', ARGV[1], 'MATCH', ARGV[2], 'COUNT', 1000)";

typedef struct {
    pat_client *db;
    pat_str pattern;
    pat_script *script; /* Only on a cluster. */
    key_fn *visit;
    void *arg;
    pat_error *err;
} scan;

pat_str text_of(const redisReply *reply) {
    const bool is_text = reply->type == REDIS_REPLY_STRING || reply->type == REDIS_REPLY_STATUS;
    return is_text ? (pat_str){reply->str, reply->len} : (pat_str){0};
}

int key_slot(pat_str key) {
    pat_str rest = key;
    split(&rest, '{');
    const pat_str tag = split(&rest, '}');
    if (rest.ptr && tag.len > 0)
        key = tag;
    unsigned crc = 0; /* CRC-16/XMODEM */
    for (size_t i = 0; i < key.len; i++) {
        crc ^= (unsigned)(unsigned char)key.ptr[i] << 8;
        for (int bit = 0; bit < 8; bit++)
            crc = (crc << 1 ^ (crc & 0x8000 ? 0x1021 : 0)) & 0xffff;
    }
    return (int)(crc % SLOTS);
}

/* It starts with prefix, because the user's ACL may allow no other keys. */
static pat_str key_in_slot(const char *prefix, long long slot) {
    char tag[16];
    unsigned number = 0;
    do
        snprintf(tag, sizeof tag, "%u", number++);
    while (key_slot(pat_cstr(tag)) != slot);
    return pat_cstr(keep_format("%.*s{%s}", (int)strcspn(prefix, "{}"), prefix, tag));
}

static pat_str pattern_for(const char *prefix) {
    const char *pattern = "";
    while (*prefix) {
        const int plain = (int)strcspn(prefix, "*?[]\\");
        pattern = keep_format("%s%.*s%s%.1s", pattern, plain, prefix, prefix[plain] ? "\\" : "",
                              prefix + plain);
        prefix += plain + (prefix[plain] != '\0');
    }
    return pat_cstr(keep_format("%s*", pattern));
}

static bool is_array(const redisReply *reply, size_t least) {
    return reply->type == REDIS_REPLY_ARRAY && reply->elements >= least;
}

static pat_status malformed(const scan *self, const char *verb) {
    *self->err = (pat_error){.status = PAT_ESERVER};
    snprintf(self->err->message, sizeof self->err->message, "the reply to %s is malformed", verb);
    return PAT_ESERVER;
}

static pat_op next_page(const scan *self, pat_str routing_key, pat_str cursor, redisReply **page) {
    const pat_str args[] = {cursor, self->pattern};
    const pat_str words[] = {pat_cstr("SCAN"),  cursor,          pat_cstr("MATCH"), self->pattern,
                             pat_cstr("COUNT"), pat_cstr("1000")};
    return self->script ? pat_script_call(self->script, &routing_key, 1, args, 2, page)
                        : pat_command(PAT_READS, words, sizeof words / sizeof *words, page);
}

static pat_status scan_server(const scan *self, pat_str routing_key) {
    char cursor[64] = "0";
    do {
        redisReply *page;
        const pat_status status =
            pat_run(self->db, next_page(self, routing_key, pat_cstr(cursor), &page), self->err);
        if (status != PAT_OK)
            return status;
        const bool valid =
            is_array(page, 2) && text_of(page->element[0]).ptr && is_array(page->element[1], 0);
        for (size_t i = 0; valid && i < page->element[1]->elements; i++)
            self->visit(text_of(page->element[1]->element[i]), self->arg);
        if (valid)
            snprintf(cursor, sizeof cursor, "%s", page->element[0]->str);
        freeReplyObject(page);
        if (!valid)
            return malformed(self, "SCAN");
    } while (strcmp(cursor, "0") != 0);
    return PAT_OK;
}

/* An element of the reply to CLUSTER SLOTS: the first slot, the last, and the primary's host and
 * port.
 */
static bool is_slot_range(const redisReply *range) {
    return is_array(range, 3) && range->element[0]->integer >= 0 &&
           range->element[0]->integer < SLOTS && is_array(range->element[2], 2);
}

static bool owner_comes_earlier(const redisReply *ranges, size_t index) {
    redisReply **const owner = ranges->element[index]->element[2]->element;
    for (size_t i = 0; i < index; i++) {
        redisReply **const other = ranges->element[i]->element[2]->element;
        if (equal(text_of(other[0]), text_of(owner[0])) && other[1]->integer == owner[1]->integer)
            return true;
    }
    return false;
}

static pat_status scan_cluster(const scan *self, const char *prefix) {
    const pat_str words[] = {pat_cstr("CLUSTER"), pat_cstr("SLOTS")};
    redisReply *ranges;
    pat_status status = pat_run(self->db, pat_command(PAT_READS, words, 2, &ranges), self->err);
    if (status != PAT_OK)
        return status;
    for (size_t i = 0; status == PAT_OK && i < ranges->elements; i++) {
        if (!is_slot_range(ranges->element[i]))
            status = malformed(self, "CLUSTER SLOTS");
        else if (!owner_comes_earlier(ranges, i))
            status =
                scan_server(self, key_in_slot(prefix, ranges->element[i]->element[0]->integer));
    }
    freeReplyObject(ranges);
    return status;
}

pat_status scan_keys(pat_client *db, const char *prefix, key_fn *visit, void *arg, pat_error *err) {
    scan self = {.db = db, .pattern = pattern_for(prefix), .visit = visit, .arg = arg, .err = err};
    pat_health health;
    pat_status status = pat_run(db, pat_health_check(PAT_USE_RATE_LIMITS, &health), err);
    const bool is_cluster = health.topology == PAT_TOPOLOGY_CLUSTER;
    pat_health_clear(&health);
    if (status != PAT_OK)
        return status;
    if (!is_cluster)
        return scan_server(&self, (pat_str){0});
    self.script = pat_script_new(PAT_READS, pat_cstr(scan_script), err);
    status = self.script ? scan_cluster(&self, prefix) : err->status;
    pat_script_free(self.script);
    return status;
}

int read_key(pat_client *db, const char *verb, pat_str key, redisReply **reply) {
    const pat_str words[] = {pat_cstr(verb), key};
    return perform(db, pat_command(PAT_READS, words, 2, reply));
}

int read_ttl(pat_client *db, pat_str key, int64_t *ttl_ms) {
    redisReply *reply;
    const int code = read_key(db, "PTTL", key, &reply);
    if (code == EXIT_DONE) {
        *ttl_ms = reply->integer;
        freeReplyObject(reply);
    }
    return code;
}
