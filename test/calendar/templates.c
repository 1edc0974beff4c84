/* Key templates: what they expand to, and which are refused. */
#include "core/key_template.h"
#include "support/test.h"

#define NEW_YEARS_EVE_MS INT64_C(1735686000000) /* Tuesday, 2024-12-31 at 23:00 UTC. */

static pat__template_rules rules_for(pat_period period) {
    return (pat__template_rules){"key_template", true, false, pat__time_unit_of(period)};
}

static const char *expand(const pat__key_template *form, const pat__template_values *values) {
    static char key[1024];
    pat__expanded_key expanded;
    EXPECT(pat__key_template_expand(NULL, form, values, &expanded));
    *pat__join(key, expanded.parts, expanded.count) = '\0';
    return key;
}

static const struct {
    const char *form;
    pat_period period;
    int offset_minutes;
    const char *subject, *key;
} expansions[] = {
    {"user:<subject>:stats", PAT_ALL_TIME, 0, "<%Y>{a}", "user:<%Y>{a}:stats"},
    {"<subject>/<subject>>", PAT_ALL_TIME, 0, "a", "a/a>"},
    {"100%", PAT_ALL_TIME, 0, "", "100%"},
    {"visitors:<%Y-%m-%d>", PAT_DAILY, 0, "", "visitors:2024-12-31"},
    {"visitors:<%F>", PAT_DAILY, 120, "", "visitors:2025-01-01"},
    {"<%Y>:<%-m>:<%-d>", PAT_DAILY, 330, "", "2025:1:1"},
    {"<%Y>:<subject>:<%-m/%-d%z>", PAT_DAILY, 330, "a", "2025:a:1/1+0530"},
    {"board:week:<%G-%V>", PAT_WEEKLY, 0, "", "board:week:2025-01"},
    {"<week of %d %B %Y>", PAT_WEEKLY, 0, "", "week of 30 December 2024"},
    {"<%y%m%%>", PAT_MONTHLY, 0, "", "2412%"},
    {"<%D %I%p>", PAT_HOURLY, 0, "", "12/31/24 11PM"},
    {"hits:<%s>", PAT_DAILY, 120, "", "hits:1735682400"},
};

TEST(a_template_gives_the_key_of_a_period, .rows = COUNT_OF(expansions)) {
    const pat__calendar calendar = {.period = expansions[row].period,
                                    .zone.offset_minutes = expansions[row].offset_minutes};
    const pat__template_rules rules = rules_for(calendar.period);
    const pat__template_values values = pat__template_values_for(
        &calendar, pat__period_at(&calendar, NEW_YEARS_EVE_MS), pat_cstr(expansions[row].subject));
    pat__key_template form;
    EXPECT(pat__key_template_parse(&form, expansions[row].form, &rules, NULL));
    ck_assert_str_eq(expand(&form, &values), expansions[row].key);
}

TEST(a_window_is_its_number) {
    const pat__template_rules rules = {"key_template", true, true, PAT__MINUTES};
    pat__key_template form;
    EXPECT(pat__key_template_parse(&form, "rate:<subject>:<window>", &rules, NULL));
    ck_assert_str_eq(expand(&form, &(pat__template_values){S("ada"), .window = 28928100}),
                     "rate:ada:28928100");
}

static const struct {
    const char *form;
    pat_period period;
    const char *fault;
} refusals[] = {
    {"", PAT_ALL_TIME, "from 1 to"},
    {"lock:<subject>\n", PAT_ALL_TIME, "white space"},
    {"lock:<subject", PAT_ALL_TIME, "without its >"},
    {"lock:<Subject>", PAT_ALL_TIME, "unknown placeholder"},
    {"lock:<>", PAT_ALL_TIME, "unknown placeholder"},
    {"rate:<window>", PAT_DAILY, "fixed window"},
    {"day:<%F>", PAT_ALL_TIME, "no period"},
    {"day", PAT_DAILY, "apart"},
    {"day:%Y-%m-%d", PAT_DAILY, "<%Y-%m-%d>"},
    {"<%m-%d>", PAT_DAILY, "apart"},
    {"<%G-%m-%d>", PAT_DAILY, "apart"},
    {"<%Y-%V>", PAT_WEEKLY, "<%G-%V>"},
    {"<%F %I>", PAT_HOURLY, "apart"},
    {"<%Y%-m%-d>", PAT_DAILY, "padding"},
    {"<%Y>:<%-m><%-d>", PAT_DAILY, "padding"},
    {"<%F %Z>", PAT_DAILY, "zone's name"},
    {"<%x>", PAT_DAILY, "locale"},
    {"<%F%>", PAT_DAILY, "unknown"},
    {"<%F%->", PAT_DAILY, "unknown"},
    {"<%F><%F><%F><%F><%F><%F><%F><%F><%F>", PAT_DAILY, "more than 8"},
    {"<%s%s%s%s%s%s%s%s%s%s%s%s%s%s%s%s>", PAT_DAILY, "too long"},
};

TEST(a_bad_template_is_explained, .rows = COUNT_OF(refusals)) {
    const pat__template_rules rules = rules_for(refusals[row].period);
    pat__key_template form;
    pat_error err;
    EXPECT(!pat__key_template_parse(&form, refusals[row].form, &rules, &err));
    EXPECT_OUTCOME(err, PAT_EINVAL);
    EXPECT_MENTIONS(err, refusals[row].fault);
}

static int compare_keys(const void *a, const void *b) {
    return strcmp(a, b);
}

/* Every kind of year occurs within 28, but hours are followed for only two. */
static void expect_distinct_keys(const pat__key_template *form, pat_period period) {
    static char keys[2 * 366 * 24][64];
    const pat__calendar calendar = {.period = period};
    const int64_t first = pat__period_at(&calendar, NEW_YEARS_EVE_MS),
                  last = pat__period_at(&calendar, NEW_YEARS_EVE_MS + INT64_C(28) * 366 * DAY_MS);
    size_t count = 0;
    for (; count < COUNT_OF(keys) && first + (int64_t)count <= last; count++) {
        const pat__template_values values =
            pat__template_values_for(&calendar, first + (int64_t)count, S(""));
        (void)snprintf(keys[count], sizeof keys[count], "%.63s", expand(form, &values));
    }
    qsort(keys, count, sizeof keys[0], compare_keys);
    for (size_t i = 1; i < count; i++)
        if (strcmp(keys[i - 1], keys[i]) == 0)
            fatal("%s gives two periods the key %s", form->text.ptr, keys[i]);
}

TEST(an_accepted_format_gives_each_period_its_own_key, .rows = 4) {
    static const char letters[] = "YyGmbUWVdjuaFHIp";
    const pat_period period = (pat_period)(PAT_HOURLY + row);
    const pat__template_rules rules = rules_for(period);
    rng random = rng_new((uint64_t)row);
    for (int accepted = 0; accepted < 25;) {
        char format[32] = "<";
        char *to = format + 1;
        for (int64_t left = rng_between(&random, 1, 4); left > 0; left--) {
            *to++ = '%';
            *to++ = letters[rng_between(&random, 0, sizeof letters - 2)];
        }
        *to = '>';
        pat__key_template form;
        if (pat__key_template_parse(&form, format, &rules, NULL)) {
            expect_distinct_keys(&form, period);
            accepted++;
        }
    }
}
