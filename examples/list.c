/* Works through a plain list until it has been empty for a second. Any program can add to it:
 *
 *     redis-cli RPUSH example:mail grace@example.com */
#include <patterns.h>
#include <stdio.h>
#include <stdlib.h>

/* Items may hold any bytes, including a terminal's control characters. */
static void print_item(pat_str item) {
    fputs("mailing ", stdout);
    for (size_t i = 0; i < item.len; i++)
        putchar(item.ptr[i] >= ' ' && item.ptr[i] <= '~' ? item.ptr[i] : '?');
    putchar('\n');
}

int main(void) {
    const pat_client_options server = {.url = getenv("REDIS_URL")};
    const pat_list_options options = {.name = "example:mail"};

    pat_error err;
    pat_client *db = pat_client_new(&server, &err);
    pat_list *mail = db ? pat_list_new(&options, &err) : NULL;
    bool more =
        mail && pat_run(db, pat_list_push(mail, pat_cstr("ada@example.com"), NULL), &err) == PAT_OK;
    while (more) {
        pat_items popped;
        more =
            pat_run(db, pat_list_pop(mail, 1, 1000, &popped), &err) == PAT_OK && popped.count > 0;
        if (more)
            print_item(popped.items[0]);
        pat_items_clear(&popped);
    }
    if (err.status != PAT_OK)
        fprintf(stderr, "%s\n", err.message);

    pat_list_free(mail);
    pat_client_free(db);
    return err.status == PAT_OK ? EXIT_SUCCESS : EXIT_FAILURE;
}
