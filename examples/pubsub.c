/* Subscribes to a pattern, publishes once that is confirmed, and stops at the first message. */
#include <patterns.h>
#include <stdio.h>
#include <stdlib.h>

typedef struct {
    pat_client *db;
    pat_pubsub *bus;
    bool heard;
} app;

static void on_subscribed(pat_subscriber *subscriber, const pat_subscription *to, void *arg) {
    const app *self = arg;
    const pat_str channel = pat_cstr("example:prices:tea");
    pat_error err;
    printf("subscribed to %s\n", to->name.ptr);
    if (pat_run(self->db, pat_pubsub_publish(self->bus, channel, pat_cstr("3.20"), NULL), &err) !=
        PAT_OK) {
        fprintf(stderr, "%s\n", err.message);
        pat_subscriber_stop(subscriber, NULL, NULL);
    }
}

static void on_message(pat_subscriber *subscriber, const pat_message *message, void *arg) {
    printf("a price is now %.2f\n", strtod(message->payload.ptr, NULL));
    ((app *)arg)->heard = true;
    pat_subscriber_stop(subscriber, NULL, NULL);
}

static void on_gap(pat_subscriber *subscriber, const pat_gap *gap, void *arg) {
    (void)subscriber, (void)arg;
    printf("may have missed some of %s: time to reload the prices\n", gap->name.ptr);
}

static void on_error(const pat_error *error, void *arg) {
    (void)arg;
    fprintf(stderr, "%s\n", error->message);
}

int main(void) {
    const pat_client_options server = {.url = getenv("REDIS_URL")};
    const pat_str prices = pat_cstr("example:prices:*");
    app self = {0};
    const pat_subscriber_options options = {.patterns = &prices,
                                            .pattern_count = 1,
                                            .on_message = on_message,
                                            .on_subscribed = on_subscribed,
                                            .on_gap = on_gap,
                                            .on_error = on_error,
                                            .arg = &self};
    pat_error err;
    self.db = pat_client_new(&server, &err);
    self.bus = self.db ? pat_pubsub_new(NULL, &err) : NULL;
    if (!self.bus || pat_subscriber_run(self.db, self.bus, &options, &err) != PAT_OK)
        on_error(&err, NULL);

    pat_pubsub_free(self.bus);
    pat_client_free(self.db);
    return self.heard ? EXIT_SUCCESS : EXIT_FAILURE;
}
