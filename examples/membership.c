/* Finds who has read both of two books. */
#include <patterns.h>
#include <stdio.h>
#include <stdlib.h>

static bool print_members(pat_client *db, pat_set set, pat_error *err) {
    int64_t cursor = 0;
    do {
        pat_members page;
        if (pat_run(db, pat_membership_scan(set.family, set.subject, cursor, 100, &page), err) !=
            PAT_OK)
            return false;
        for (size_t i = 0; i < page.count; i++)
            printf("%s has read both\n", page.members[i].ptr);
        cursor = page.cursor;
        pat_members_clear(&page);
    } while (cursor != 0);
    return true;
}

static bool compare_books(pat_client *db, const pat_membership *readers, pat_error *err) {
    const pat_str people[] = {pat_cstr("ada"), pat_cstr("bob"), pat_cstr("cy")};
    const pat_set books[] = {{.family = readers, .subject = pat_cstr("emma")},
                             {.family = readers, .subject = pat_cstr("dune")}},
                  both = {.family = readers, .subject = pat_cstr("emma+dune")};
    return pat_run(db, pat_membership_add(readers, books[0].subject, people, 2, NULL), err) ==
               PAT_OK &&
           pat_run(db, pat_membership_add(readers, books[1].subject, people + 1, 2, NULL), err) ==
               PAT_OK &&
           pat_run(db, pat_membership_store_intersection(both, books, 2, 60000, NULL), err) ==
               PAT_OK &&
           print_members(db, both, err);
}

int main(void) {
    const pat_client_options server = {.url = getenv("REDIS_URL")};
    const pat_membership_options options = {.name = "example:readers"};

    pat_error err;
    pat_membership *readers = pat_membership_new(&options, &err);
    pat_client *db = readers ? pat_client_new(&server, &err) : NULL;
    const bool ok = db && compare_books(db, readers, &err);
    if (!ok)
        fprintf(stderr, "%s\n", err.message);
    pat_client_free(db);
    pat_membership_free(readers);
    return ok ? EXIT_SUCCESS : EXIT_FAILURE;
}
