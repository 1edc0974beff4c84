#include "catalogue.h"

#include "support/fake_clock.h"

HANDLE_TYPE(pat_membership)
HANDLE_TYPE(pat_presence)

static const pat_membership *tags;
static const pat_presence *rooms;
static pat_set sets[2], into;
static pat_str members[MANY];
static size_t large;

/* The sets of the second variant have periods, and take several pages. */
static void open_handles(size_t variant) {
    static fake_clock clock;
    const pat_membership_options options = {.name = "tags",
                                            .period = variant ? PAT_DAILY : PAT_ALL_TIME,
                                            .clock = fake_clock_start(&clock, NEW_YEAR_MS)};
    tags = HANDLE(pat_membership, &options);
    rooms = HANDLE(pat_presence, &(pat_presence_options){.name = "rooms"});
    sets[0] = (pat_set){tags, S("a"), 0};
    sets[1] = (pat_set){tags, S("b"), 0};
    into = (pat_set){tags, S("c"), 0};
    large = variant ? 160 : 6;
}

static void fill(void) {
    for (size_t i = 0; i < large + 2; i++)
        members[i] = member_at(i);
    pat_op ops[] = {pat_membership_add(tags, S("a"), members, large, NULL),
                    pat_membership_add(tags, S("b"), members + 2, large, NULL),
                    pat_membership_add(tags, S("few"), members, 3, NULL),
                    pat_presence_heartbeat(rooms, S("hall"), S("ann"), NULL),
                    pat_presence_heartbeat(rooms, S("hall"), S("bob"), NULL)};
    store_all(ops, COUNT_OF(ops));
}

STAGE(2, open_handles, fill)

OPERATION(a_number, pat_membership_add(tags, S("few"), members, 5, out))
OPERATION(a_number, pat_membership_remove(tags, S("few"), members, 2, out))
OPERATION(a_flag, pat_membership_contains(tags, S("few"), S("m1"), out))
OPERATION(a_number, pat_membership_count(tags, S("few"), out))
OPERATION(some_members, pat_membership_scan(tags, S("few"), 0, 100, out))
OPERATION(a_flag, pat_membership_delete(tags, S("few"), out))
OPERATION(a_number, pat_membership_count_intersection(sets, 2, out))
OPERATION(a_number, pat_membership_count_union(sets, 2, out))
DRAFTING_OPERATION(a_number, pat_membership_store_intersection(into, sets, 2, 0, out))
DRAFTING_OPERATION(a_number, pat_membership_store_union(into, sets, 2, HOUR_MS, out))

OPERATION(a_flag, pat_presence_heartbeat(rooms, S("hall"), S("cy"), out))
OPERATION(a_flag, pat_presence_leave(rooms, S("hall"), S("ann"), out))
OPERATION(a_flag, pat_presence_is_online(rooms, S("hall"), S("ann"), out))
OPERATION(a_number, pat_presence_count(rooms, S("hall"), out))
OPERATION(some_attendees, pat_presence_list(rooms, S("hall"), 0, 10, out))
OPERATION(some_attendees, pat_presence_list(rooms, S("hall"), 0, 1, out))
