/* Bills usage exactly once. Give the number of replicas that must have each charge as an argument.
 */
#include <inttypes.h>
#include <patterns.h>
#include <stdio.h>
#include <stdlib.h>

enum { ATTEMPTS = 5 };

/* The event's id makes a repeat harmless, so even a charge that is in doubt is simply run again. */
static pat_status charge(pat_client *db, const pat_counter *cents, const char *event,
                         int64_t amount, int replicas, pat_error *err) {
    pat_counter_receipt receipt;
    pat_status status;
    int attempts = 0;
    do {
        pat_op add =
            pat_counter_add_once(cents, pat_cstr("ada"), amount, pat_cstr(event), &receipt);
        if (replicas > 0)
            add = pat_durable(add, &(pat_durability){.replicas = replicas});
        status = pat_run(db, add, err);
    } while ((status == PAT_EINDOUBT || status == PAT_EUNAVAILABLE) && ++attempts < ATTEMPTS);
    if (status == PAT_OK)
        printf("%s: %" PRId64 " cents this month%s\n", event, receipt.value,
               receipt.repeated ? " (charged before)" : "");
    return status;
}

int main(int argc, char **argv) {
    const int replicas = argc > 1 ? (int)strtol(argv[1], NULL, 10) : 0;
    const pat_client_options server = {.url = getenv("REDIS_URL")};
    const pat_counter_options monthly = {.name = "example:billing", .period = PAT_MONTHLY};

    pat_error err;
    pat_counter *cents = pat_counter_new(&monthly, &err);
    pat_client *db = cents ? pat_client_new(&server, &err) : NULL;
    const bool ok = db && charge(db, cents, "order-1", 1999, replicas, &err) == PAT_OK &&
                    charge(db, cents, "order-2", 500, replicas, &err) == PAT_OK &&
                    charge(db, cents, "order-2", 500, replicas, &err) == PAT_OK;
    if (!ok)
        fprintf(stderr, "%s\n", err.message);
    pat_client_free(db);
    pat_counter_free(cents);
    return ok ? EXIT_SUCCESS : EXIT_FAILURE;
}
