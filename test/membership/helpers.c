#include "helpers.h"

enum { MANAGED_MEMBERS = 3990 };

pat_membership *family;

static char texts[UNIVERSE][16];
static pat_str members[UNIVERSE];

void suite_setup(void) {
    family = MUST_MAKE(pat_membership_new, &(pat_membership_options){.name = "tags"});
    for (int i = 0; i < UNIVERSE; i++) {
        (void)snprintf(texts[i], sizeof texts[i], "m%d", i);
        members[i] = pat_cstr(texts[i]);
    }
}

void suite_teardown(void) {
    pat_membership_free(family);
}

pat_set set_named(const char *subject) {
    return (pat_set){.family = family, .subject = pat_cstr(subject)};
}

pat_str member_for(int number) {
    return members[number];
}

/* A managed service refuses a larger call. */
static size_t next_part(size_t left) {
    return db_is_managed() && left > MANAGED_MEMBERS ? MANAGED_MEMBERS : left;
}

void add_all(pat_client *client, pat_str subject, const pat_str *some, size_t count) {
    for (size_t done = 0; done < count; done += next_part(count - done))
        RUN_OK(client, membership_add(family, subject, some + done, next_part(count - done), NULL));
}

void fill(pat_client *client, const char *subject, int first, int end) {
    add_all(client, pat_cstr(subject), members + first, (size_t)(end - first));
}

void thin(pat_client *client, const char *subject, int first, int end) {
    RUN_OK(client, membership_remove(family, pat_cstr(subject), members + first,
                                     (size_t)(end - first), NULL));
}

int64_t size_of(pat_client *client, const char *subject) {
    int64_t size;
    RUN_OK(client, membership_count(family, pat_cstr(subject), &size));
    return size;
}

void scan_all(pat_client *client, const char *subject, int times[UNIVERSE]) {
    int64_t cursor = 0;
    memset(times, 0, UNIVERSE * sizeof *times);
    do {
        pat_members page;
        RUN_OK(client, membership_scan(family, pat_cstr(subject), cursor, 500, &page));
        EXPECT(page.count < 600);
        for (size_t i = 0; i < page.count; i++)
            times[strtoul(page.members[i].ptr + 1, NULL, 10) % UNIVERSE]++;
        cursor = page.cursor;
        pat_members_clear(&page);
    } while (cursor != 0);
}
