/* How many entries a consumer reads at a time, unless its options say.
 *
 * Entries that it has read are out of reach of the group's other consumers. So it reads only what
 * it can handle in a short time: one entry for a slow handler, and a whole batch for a fast one. */
#include "services/consumer/state.h"

enum {
    READ_AHEAD_US = 20000,
    READ_AHEAD_ROUND_TRIPS = 10, /* On a slow link, so that reading takes little of its time. */
    MAX_GROWTH = 4               /* A few fast entries say little about the next. */
};

/* The first read keeps the handlers busy until their speed is known. */
void pat__pace_init(pat__pace *pace, const pat_consumer_options *given) {
    *pace = (pat__pace){.is_fixed = given->batch != 0,
                        .read_size = 2 * pat__max(given->concurrency, 1) + 1};
}

void pat__pace_note_round_trip(pat__pace *pace, int64_t took_us) {
    if (pace->round_trip_us == 0 || took_us < pace->round_trip_us)
        pace->round_trip_us = took_us;
}

size_t pat__pace_next_read(pat__pace *pace, const pat_consumer_options *options) {
    if (pace->is_fixed) {
        pace->read_size = options->batch;
    } else if (pace->handled > 0) {
        const int64_t ahead_us =
            pat__max(READ_AHEAD_US, READ_AHEAD_ROUND_TRIPS * pace->round_trip_us);
        const int64_t in_time =
            options->concurrency * ahead_us * pace->handled / pat__max(pace->handled_us, 1);
        pace->read_size =
            pat__max(options->concurrency, pat__min(in_time, MAX_GROWTH * pace->read_size));
    }
    pace->handled = pace->handled_us = 0;
    pace->read_size = pat__min(pace->read_size, options->batch);
    return (size_t)pace->read_size;
}
