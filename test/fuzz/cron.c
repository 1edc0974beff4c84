/* The input is a cron expression. Its hash picks the zone and the time. */
#include "core/clock.h"
#include "core/text.h"
#include "fuzz.h"

static const int64_t day_ms = 86400000;

/* Where Berlin's clocks changed in 2024. */
static const int64_t changes_ms[] = {INT64_C(1711846800000), INT64_C(1729990800000)};

static bool is_ascii(const char *text) {
    for (; *text; text++)
        if ((unsigned char)*text > '~')
            return false;
    return true;
}

static void check_tick(const char *cron, pat_zone zone, int64_t after_ms, int64_t tick_ms) {
    REQUIRE(tick_ms > after_ms && tick_ms % 1000 == 0);
    REQUIRE(tick_ms - after_ms <= 8 * 366 * day_ms);
    /* Every time before a tick leads to that tick. */
    const int64_t earlier_ms[] = {(after_ms + tick_ms) / 2, tick_ms - 1};
    for (size_t i = 0; i < PAT__COUNT(earlier_ms) && earlier_ms[i] <= PAT__LAST_MS; i++) {
        int64_t again_ms;
        REQUIRE(pat_cron_next(cron, zone, earlier_ms[i], &again_ms, NULL) == PAT_OK);
        REQUIRE(again_ms == tick_ms);
    }
}

static void check(const char *cron, pat_zone zone, int64_t after_ms) {
    pat_error err = {0};
    int64_t tick_ms = -1;
    if (pat_cron_next(cron, zone, after_ms, &tick_ms, &err) == PAT_OK) {
        check_tick(cron, zone, after_ms, tick_ms);
        return;
    }
    REQUIRE(err.status == PAT_EINVAL && tick_ms == 0);
    REQUIRE(strncmp(err.message, "cron", 4) == 0 && is_one_line(err.message));
    REQUIRE(is_ascii(err.message) && strlen(err.message) < sizeof err.message - 1);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    const uint64_t hash = pat__hash((pat_str){(const char *)data, size});
    char *const cron = strndup((const char *)data, size);
    REQUIRE(cron && setenv("TZ", "CET-1CEST,M3.5.0,M10.5.0/3", 1) == 0);
    check(cron, (pat_zone){.offset_minutes = (int)(hash % 2161) - 1080},
          (int64_t)(hash % (uint64_t)PAT__LAST_MS));
    check(cron, (pat_zone){.local = true},
          changes_ms[hash >> 63] - day_ms / 8 + (int64_t)(hash % (uint64_t)(day_ms / 4)));
    free(cron);
    return 0;
}
