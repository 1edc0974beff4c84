/* Presence and membership. */
#include "family.h"

#include <inttypes.h>

/* Two with the server's clock, and two with the shared one. Each pair shares its keys. */
static pat_presence *rooms[4];

static void open_presence(void) {
    for (size_t i = 0; i < COUNT_OF(rooms); i++) {
        pat_presence_options options = {.name = i < 2 ? "timed-room" : "room",
                                        .timeout_ms = HOUR_MS << i % 2};
        if (i >= 2)
            options.clock = shared_clock();
        rooms[i] = MUST_MAKE(pat_presence_new, &options);
    }
}

static void close_presence(void) {
    for (size_t i = 0; i < COUNT_OF(rooms); i++)
        pat_presence_free(rooms[i]);
}

static int by_member(const void *a, const void *b) {
    return strcmp(((const pat_attendee *)a)->member.ptr, ((const pat_attendee *)b)->member.ptr);
}

static void as_attendees(void *result, record *out) {
    pat_attendees *const it = result;
    pat_attendee sorted[MAX_TIMES];
    EXPECT(it->count <= MAX_TIMES);
    for (size_t i = 0; i < it->count; i++)
        sorted[i] = it->attendees[i];
    qsort(sorted, it->count, sizeof *sorted, by_member);
    note(out, "%" PRId64 ":", it->total);
    for (size_t i = 0; i < it->count; i++) {
        note(out, " %s", sorted[i].member.ptr);
        note_time(out, sorted[i].remaining_ms);
    }
    pat_attendees_clear(it);
}

static pat_op draw_presence(rng *random, call *self) {
    const pat_presence *const handle = PICK(random, rooms);
    const pat_str room = any_subject(random), member = any_member(random);
    switch (rng_between(random, 0, 11)) {
    case 0:
    case 1:
        return CALL(self, bool, as_flag, presence_leave(handle, room, member, out));
    case 2:
    case 3:
        return CALL(self, bool, as_flag, presence_is_online(handle, room, member, out));
    case 4:
    case 5:
        return CALL(self, int64_t, as_number, presence_count(handle, room, out));
    case 6:
        return CALL(self, pat_attendees, as_attendees, presence_list(handle, room, 0, 10, out));
    case 7:
    case 8:
        return CALL(self, bool, as_nothing, presence_heartbeat(handle, room, member, NULL));
    default:
        return CALL(self, bool, as_flag, presence_heartbeat(handle, room, member, out));
    }
}

static pat_op probe_presence(size_t index, call *self) {
    if (index == SUBJECTS)
        return (pat_op){0};
    return CALL(self, pat_attendees, as_attendees,
                presence_list(rooms[0], subject_at(index), 0, 10, out));
}

const family presence = {"presence", open_presence, close_presence,
                         NULL,       draw_presence, probe_presence};

/* After the first, each pair shares its keys. The last pair adopts them. */
static pat_membership *families[5];

static void open_membership(void) {
    for (size_t i = 0; i < COUNT_OF(families); i++) {
        const pat_membership_options options = {.name = "tags",
                                                .period = i ? PAT_DAILY : PAT_ALL_TIME,
                                                .keep_periods = i == 2 || i == 4 ? 3 : 0,
                                                .key_template =
                                                    i > 2 ? "tags:<%F>:<subject>" : NULL,
                                                .clock = shared_clock()};
        families[i] = MUST_MAKE(pat_membership_new, &options);
    }
}

static void close_membership(void) {
    for (size_t i = 0; i < COUNT_OF(families); i++)
        pat_membership_free(families[i]);
}

static pat_op draw_membership(rng *random, call *self) {
    const pat_membership *const tags = PICK(random, families);
    const pat_str subject = any_subject(random), member = any_member(random);
    const pat_str members[] = {member, any_member(random)};
    const size_t count = (size_t)rng_between(random, 1, 2);
    const int64_t kind = rng_between(random, 0, 29);
    if (kind == 0)
        return CALL(self, bool, as_flag, membership_delete(tags, subject, out));
    if (kind < 4)
        return CALL(self, int64_t, as_number,
                    membership_remove(tags, subject, members, count, out));
    if (kind < 7)
        return CALL(self, bool, as_nothing, membership_remove(tags, subject, members, count, NULL));
    if (kind < 14)
        return CALL(self, bool, as_flag, membership_contains(tags, subject, member, out));
    if (kind < 18)
        return CALL(self, int64_t, as_number, membership_count(tags, subject, out));
    if (kind < 24)
        return CALL(self, bool, as_nothing, membership_add(tags, subject, members, count, NULL));
    return CALL(self, int64_t, as_number, membership_add(tags, subject, members, count, out));
}

const family membership = {"membership", open_membership, close_membership,
                           NULL,         draw_membership, NULL};
