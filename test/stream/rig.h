/* rig - a stream with a group, and a consumer that records what it was told. */
#ifndef STREAM_RIG_H
#define STREAM_RIG_H

#include "support/app_loop.h"

#define KEY "orders"
#define GROUP S("billing")
#define ANN S("ann")
#define BOB S("bob")

extern pat_client *client; /* db, unless a file has servers of its own. */
extern pat_stream *orders;
extern pat_stream_entries got;

void rig_setup(void);
void rig_teardown(void);

void use_stream(pat_stream_options options);
pat_stream_id append(const char *payload);
void append_many(int count);
void make_group(void);

/* Runs op, whose result is got, and gives "payload:deliveries " or "lost " for each entry. */
#define FETCH(op) (pat_stream_entries_clear(&got), RUN_OK(client, op), describe(&got))
pat_str describe(const pat_stream_entries *entries);
pat_str read_as(pat_str name, size_t max);

int64_t length(void);
pat_stream_group group_stats(void); /* Of the first group, without its name. */

typedef struct {
    int entries, lost, dead, errors;
    bool stopped;
    pat_error error;
    char story[1024]; /* As describe() gives, and "dead:reason ". */
    pat_entry_outcome (*decide)(const pat_stream_entry *entry); /* NULL: all are done. */
} record;

extern record told;
extern pat_consumer *consumer;

/* Adds the group, the name ann, and callbacks that write to told. */
pat_consumer_options recording(pat_consumer_options options);
void consume(pat_consumer_options options);
void begin_stop(void);

#define EXPECT_STORY(wanted) EXPECT_STR(pat_cstr(told.story), pat_cstr(wanted))

#endif
