/* rig - a subscriber on the application's loop, and a record of its callbacks. */
#ifndef PUBSUB_RIG_H
#define PUBSUB_RIG_H

#include "support/app_loop.h"

/* A test with .rows = 2 runs on ordinary channels and then on sharded ones. */
#define BOTH_KINDS .rows = 2

extern pat_pubsub *pubsub;
extern pat_subscriber *subscriber;

typedef struct {
    int messages, subscribed, gaps, errors;
    int64_t dropped;
    size_t unconfirmed;
    pat_error error;
    /* "+name" for a subscription, "!name" for a gap, and "[pattern>]channel=payload", in order. */
    char log[1024];
    void (*then)(const pat_message *message); /* Runs at the end of on_message. */
} record;

extern record received;

void rig_teardown(void);

void use_pubsub(bool sharded);

/* Adds callbacks that write to received, or to the record that options.arg names. */
pat_subscriber_options recording(pat_subscriber_options options);

/* Starts subscriber on the channel "news". */
void start_on_news(pat_subscriber_options options);

/* The same, and waits until it is subscribed. */
void listen_to_news(pat_subscriber_options options);

/* Publishes from a client and waits until one more message is received. */
void publish_and_receive(pat_client *publisher, const char *channel, const char *payload);

#define EXPECT_LOG(wanted) EXPECT_STR(pat_cstr(received.log), pat_cstr(wanted))

#endif
