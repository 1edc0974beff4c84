/* Appends three orders and bills them in a consumer group. One fails at first, and is retried. */
#include <patterns.h>
#include <stdio.h>
#include <stdlib.h>

enum { ORDERS = 3 };

static pat_entry_outcome bill(pat_consumer *consumer, const pat_stream_entry *entry, void *arg) {
    int *billed = arg;
    const long order = entry->payload.ptr ? strtol(entry->payload.ptr, NULL, 10) : 0;
    if (order <= 0)
        return PAT_ENTRY_REJECTED;
    if (order == 2 && entry->deliveries == 1) {
        puts("order 2 failed");
        return PAT_ENTRY_FAILED;
    }
    printf("order %ld billed\n", order);
    if (++*billed == ORDERS)
        pat_consumer_stop(consumer, NULL, NULL);
    return PAT_ENTRY_DONE;
}

static pat_status run(pat_client *db, const pat_stream *orders, pat_error *err) {
    const char *const numbers[ORDERS] = {"1", "2", "3"};
    int billed = 0;
    const pat_consumer_options billing = {
        .group = "billing", .name = "host-1", .on_entry = bill, .arg = &billed, .retry_ms = 100};
    for (int i = 0; i < ORDERS; i++)
        if (pat_run(db, pat_stream_append(orders, pat_cstr(numbers[i]), NULL), err) != PAT_OK)
            return err->status;
    return pat_consumer_run(db, orders, &billing, err);
}

int main(void) {
    const pat_client_options server = {.url = getenv("REDIS_URL")};
    const pat_stream_options options = {.name = "example:orders", .max_length = 100000};

    pat_error err;
    pat_client *db = pat_client_new(&server, &err);
    pat_stream *orders = db ? pat_stream_new(&options, &err) : NULL;
    const bool ok = orders && run(db, orders, &err) == PAT_OK;
    if (!ok)
        fprintf(stderr, "%s\n", err.message);

    pat_stream_free(orders);
    pat_client_free(db);
    return ok ? EXIT_SUCCESS : EXIT_FAILURE;
}
