#include "sample.h"

/* What each stored format added. These files never change. */
static const struct {
    const char *path;
    void (*write)(void), (*check)(void);
} formats[] = {{"test/compat/format-1.txt", sample_write, sample_check},
               {"test/compat/format-2.txt", sample_2_write, sample_2_check}};

static void open_samples(void) {
    sample_open();
    sample_2_open();
}

static void close_samples(void) {
    sample_close();
    sample_2_close();
}

DEPLOYMENT_FIXTURE(open_samples, close_samples)

TEST(what_a_release_stored_opens_whole, .rows = COUNT_OF(formats)) {
    SKIP_UNLESS(!db_tags_end_at_last_brace()); /* WHO has a brace. */
    stored_load(formats[row].path);
    formats[row].check();
}

/* SAVE_SAMPLE names a new file for the last sample, in a release that stores something new. */
TEST(what_this_version_stores_opens_whole, .rows = COUNT_OF(formats)) {
    SKIP_UNLESS(!db_tags_end_at_last_brace());
    const char *path = getenv("SAVE_SAMPLE");
    formats[row].write();
    if (path && row == (int)COUNT_OF(formats) - 1)
        stored_save(path);
    formats[row].check();
}
