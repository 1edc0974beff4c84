#include "sample.h"

/* What each stored format wrote. These files never change. */
static const char *const formats[] = {"test/compat/format-1.txt"};

DEPLOYMENT_FIXTURE(sample_open, sample_close)

TEST(what_a_release_stored_opens_whole, .rows = COUNT_OF(formats)) {
    stored_load(formats[row]);
    sample_check();
}

/* SAVE_SAMPLE names a new file, for a release that stores something new. */
TEST(what_this_version_stores_opens_whole) {
    const char *path = getenv("SAVE_SAMPLE");
    sample_write();
    if (path)
        stored_save(path);
    sample_check();
}
