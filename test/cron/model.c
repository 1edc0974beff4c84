/* Random expressions against a model that watches the C library's clock, minute by minute. */
#include "cron.h"

enum { SECOND, MINUTE, HOUR, DAY, MONTH, WEEKDAY, FIELDS };
enum { HOUR_S = 3600, DAY_S = 24 * HOUR_S };

static const int firsts[FIELDS] = {0, 0, 0, 1, 1, 0}, lasts[FIELDS] = {59, 59, 23, 31, 12, 6};

typedef struct {
    char text[200];
    bool allows[FIELDS][60];
    bool star[FIELDS];
} expression;

#define APPEND(e, ...) \
    (void)snprintf((e)->text + strlen((e)->text), sizeof(e)->text - strlen((e)->text), __VA_ARGS__)

static void allow(expression *e, int field, int from, int to, int step) {
    for (int value = from; value <= to; value += step)
        e->allows[field][value] = true;
}

static void add_item(rng *r, expression *e, int field) {
    const int first = firsts[field], last = lasts[field];
    /* The clocks change in the small hours. */
    const int from = (int)rng_between(r, first, field == HOUR && rng_chance(r, 60) ? 3 : last);
    const int to = (int)rng_between(r, from, last), step = (int)rng_between(r, 2, last);
    switch (rng_between(r, 0, 5)) {
    case 0:
        APPEND(e, "*/%d", step);
        allow(e, field, first, last, step);
        break;
    case 1:
        APPEND(e, "%d/%d", from, step);
        allow(e, field, from, last, step);
        break;
    case 2:
        APPEND(e, "%d-%d/%d", from, to, step);
        allow(e, field, from, to, step);
        break;
    case 3:
        APPEND(e, "%d-%d", from, to);
        allow(e, field, from, to, 1);
        break;
    default:
        APPEND(e, "%d", field == WEEKDAY && from == 0 && rng_chance(r, 50) ? 7 : from);
        allow(e, field, from, from, 1);
    }
}

static expression random_expression(rng *r, int date_star_percent) {
    expression e = {0};
    const bool has_seconds = rng_chance(r, 50);
    e.allows[SECOND][0] = !has_seconds;
    for (int field = has_seconds ? SECOND : MINUTE; field < FIELDS; field++) {
        e.star[field] = rng_chance(r, field >= DAY ? date_star_percent : 20);
        if (e.star[field]) {
            APPEND(&e, "* ");
            allow(&e, field, firsts[field], lasts[field], 1);
            continue;
        }
        for (int64_t left = rng_between(r, 1, 2); left > 0; left--) {
            add_item(r, &e, field);
            APPEND(&e, "%c", left > 1 ? ',' : ' ');
        }
    }
    return e;
}

static struct tm fields_of(int64_t wall_s) {
    const time_t time = (time_t)wall_s;
    struct tm fields;
    EXPECT(gmtime_r(&time, &fields));
    return fields;
}

static bool allows_day(const expression *e, const struct tm *at) {
    const bool day = e->allows[DAY][at->tm_mday], weekday = e->allows[WEEKDAY][at->tm_wday];
    return e->allows[MONTH][at->tm_mon + 1] && (e->star[DAY]       ? weekday
                                                : e->star[WEEKDAY] ? day
                                                                   : day || weekday);
}

static bool allows_minute(const expression *e, int64_t wall_s) {
    if (!e->allows[HOUR][wall_s / HOUR_S % 24] || !e->allows[MINUTE][wall_s / 60 % 60])
        return false;
    const struct tm at = fields_of(wall_s);
    return allows_day(e, &at);
}

/* In UTC. Returns 0 if nine years have no tick. */
static int64_t model_next_s(const expression *e, int64_t after_s) {
    for (int64_t day = after_s / DAY_S; day < after_s / DAY_S + 9 * 366; day++) {
        const struct tm at = fields_of(day * DAY_S);
        if (!allows_day(e, &at))
            continue;
        for (int64_t s = 0; s < DAY_S; s++)
            if (day * DAY_S + s > after_s && e->allows[HOUR][s / HOUR_S] &&
                e->allows[MINUTE][s / 60 % 60] && e->allows[SECOND][s % 60])
                return day * DAY_S + s;
    }
    return 0;
}

static void expect_next(const expression *e, pat_zone zone, int64_t after_ms, int64_t wanted_ms) {
    int64_t next_ms = -1;
    const pat_status status = pat_cron_next(e->text, zone, after_ms, &next_ms, NULL);
    if (next_ms != wanted_ms || status != (wanted_ms ? PAT_OK : PAT_EINVAL))
        ck_abort_msg("\"%s\" after %lld gave %lld, not %lld", e->text, (long long)after_ms,
                     (long long)next_ms, (long long)wanted_ms);
}

TEST(any_date_at_any_offset_agrees_with_the_model) {
    rng r = rng_new(1);
    for (int i = 0; i < 2000; i++) {
        const expression e = random_expression(&r, 35);
        const pat_zone zone = {.offset_minutes = (int)rng_between(&r, -1080, 1080)};
        const int64_t offset_s = zone.offset_minutes * 60,
                      after_ms = rng_between(&r, DAY_MS, 200 * 365 * DAY_MS),
                      wall_s = model_next_s(&e, after_ms / 1000 + offset_s);
        expect_next(&e, zone, after_ms, wall_s ? (wall_s - offset_s) * 1000 : 0);
    }
}

static int64_t wall_at(int64_t unix_s) {
    const time_t time = (time_t)unix_s;
    struct tm fields;
    EXPECT(localtime_r(&time, &fields));
    return unix_s + fields.tm_gmtoff;
}

enum { WATCHED_MINUTES = 4 * 24 * 60 };

/* Watches the clock from start_s, where it shows walls[0], and asks about some of the ticks that it
 * sees. Returns how many. */
static int check_ticks(rng *r, const expression *e, int64_t start_s, const int64_t *walls) {
    int64_t unseen_s = walls[0], last_tick_s = start_s - 1;
    int asked = 0;
    for (int minute = 0; minute < WATCHED_MINUTES; minute++) {
        if (walls[minute] < unseen_s)
            continue; /* The clock repeats itself. */
        bool skipped_one = false;
        for (; unseen_s < walls[minute]; unseen_s += 60)
            skipped_one = skipped_one || allows_minute(e, unseen_s);
        unseen_s += 60;

        const bool allowed = allows_minute(e, walls[minute]),
                   changed = minute > 0 && walls[minute] - walls[minute - 1] != 60;
        for (int second = 0; second < 60 && (allowed || skipped_one); second++) {
            if (!(allowed && e->allows[SECOND][second]) && !(skipped_one && second == 0))
                continue;
            const int64_t tick_s = start_s + minute * 60 + second;
            if (changed || tick_s - last_tick_s > HOUR_S / 2 || rng_between(r, 0, 200) == 0) {
                const pat_zone zone = {.local = true};
                const int64_t from_ms = last_tick_s * 1000, tick_ms = tick_s * 1000;
                expect_next(e, zone, from_ms, tick_ms);
                expect_next(e, zone, rng_between(r, from_ms, tick_ms - 1), tick_ms);
                expect_next(e, zone, tick_ms - 1, tick_ms);
                asked++;
            }
            last_tick_s = tick_s;
        }
    }
    return asked;
}

static const char *const zones[] = {BERLIN, NEW_YORK, HAVANA, SAO_PAULO, LORD_HOWE, APIA};

TEST(the_days_around_a_change_of_the_clocks_agree_with_the_model, .rows = COUNT_OF(zones)) {
    static int64_t walls[WATCHED_MINUTES];
    rng r = rng_new(2 + (uint64_t)row);
    (void)local_zone(zones[row]);
    int changes = 0;
    for (int64_t day_s = NEW_YEAR_MS / 1000; changes < 2; day_s += DAY_S) {
        if (wall_at(day_s + DAY_S) - wall_at(day_s) == DAY_S)
            continue;
        changes++;
        const int64_t start_s = day_s - DAY_S;
        for (int minute = 0; minute < WATCHED_MINUTES; minute++)
            walls[minute] = wall_at(start_s + minute * 60);
        int asked = 0;
        for (int i = 0; i < 100; i++) {
            const expression e = random_expression(&r, 85);
            asked += check_ticks(&r, &e, start_s, walls);
        }
        EXPECT(asked >= 100);
    }
}
