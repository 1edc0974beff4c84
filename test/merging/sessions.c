#include "family.h"

#include <inttypes.h>

static pat_sessions *stores[2];
static const char *ids[4];

/* No renewal is due during a run, so a touch has one step. */
static void open_handles(void) {
    for (size_t i = 0; i < COUNT_OF(stores); i++) {
        const pat_sessions_options options = {
            .name = "timed-web", .idle_ms = 10 * HOUR_MS, .max_bytes = i ? 40 : 0};
        stores[i] = MUST_MAKE(pat_sessions_new, &options);
    }
}

static void close_handles(void) {
    for (size_t i = 0; i < COUNT_OF(stores); i++)
        pat_sessions_free(stores[i]);
}

static void fill(void) {
    static const char *const users[COUNT_OF(ids)] = {"ann", "ann", "bob", ""};
    const pat_field field = {S("ann"), S("1")};
    for (size_t i = 0; i < COUNT_OF(ids); i++) {
        pat_session made;
        RUN_OK(db, session_create(stores[0], pat_cstr(users[i]), &field, 1, &made));
        ids[i] = text("%s", made.id.ptr);
        pat_session_clear(&made);
    }
}

static void as_session(void *result, record *out) {
    static const char *const names[] = {"ann", "bob", "cy", "di", "ed", "flo"};
    pat_session *const it = result;
    if (it->found)
        note(out, "%s of %s, %s, %zu fields:", it->id.ptr, it->user.ptr, it->csrf_token.ptr,
             it->field_count);
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (pat_session_field(it, names[i]).ptr)
            note(out, " %s=%s", names[i], pat_session_field(it, names[i]).ptr);
    note_time(out, it->ttl_ms);
    pat_session_clear(it);
}

static void as_sum(void *result, record *out) {
    const pat_session_sum *const it = result;
    note(out, "found %d, %" PRId64, it->found, it->value);
}

static void as_taken(void *result, record *out) {
    pat_session_taken *const it = result;
    note(out, "found %d, %s", it->found, it->value.ptr ? it->value.ptr : "nothing");
    pat_session_taken_clear(it);
}

static pat_op draw(rng *random, call *self) {
    static const char *const values[] = {"1", "-7", "text", "9223372036854775806"};
    const pat_sessions *const store = PICK(random, stores);
    const pat_str id = pat_cstr(rng_chance(random, 40) ? ids[0] : PICK(random, ids));
    const pat_str name = any_member(random);
    const pat_field field = {name, pat_cstr(PICK(random, values))};
    const int64_t kind = rng_between(random, 0, 199);
    if (kind < 10)
        return CALL(self, bool, as_flag, session_remove(store, id, &name, 1, out));
    if (kind < 25)
        return CALL(self, pat_session_taken, as_taken, session_take(store, id, name, out));
    if (kind < 55)
        return CALL(self, bool, as_flag, session_set(store, id, &field, 1, out));
    if (kind < 90)
        return CALL(self, pat_session_sum, as_sum, session_add(store, id, name, 1, out));
    if (kind < 110)
        return CALL(self, pat_session, as_session, session_peek(store, id, out));
    return CALL(self, pat_session, as_session, session_touch(store, id, out));
}

static pat_op probe(size_t index, call *self) {
    if (index == COUNT_OF(ids))
        return (pat_op){0};
    return CALL(self, pat_session, as_session, session_peek(stores[0], pat_cstr(ids[index]), out));
}

const family sessions = {"sessions", open_handles, close_handles, fill, draw, probe};
