/* What is refused, and what the message says. */
#include "core/clock.h"
#include "cron.h"

static pat_error refusal(const char *cron, pat_zone zone, int64_t after_ms) {
    pat_error err = {0};
    int64_t next_ms = -1;
    EXPECT_STATUS(pat_cron_next(cron, zone, after_ms, &next_ms, &err), PAT_EINVAL);
    EXPECT_OUTCOME(err, PAT_EINVAL);
    EXPECT_INT(next_ms, 0);
    EXPECT_STATUS(pat_cron_next(cron, zone, after_ms, &next_ms, NULL), PAT_EINVAL);
    return err;
}

static const struct {
    const char *cron, *words[2];
} bad[] = {
    {"60 * * * * *", {"the second field (0-59) has \"60\"", "out of range"}},
    {"60 * * * *", {"the minute field (0-59) has \"60\"", "out of range"}},
    {"0 60 * * * *", {"the minute field (0-59) has \"60\"", "out of range"}},
    {"0 1,24 * * *", {"the hour field (0-23) has \"24\"", "out of range"}},
    {"0 0 0 * *", {"the day of month field (1-31) has \"0\"", "out of range"}},
    {"0 0 1-32 * *", {"the day of month field (1-31) has \"1-32\"", "out of range"}},
    {"0 0 1 0 *", {"the month field (1-12 or jan-dec) has \"0\"", "out of range"}},
    {"0 0 1 13 *", {"the month field", "out of range"}},
    {"0 0 * * 8", {"the day of week field (0-7 or sun-sat) has \"8\"", "out of range"}},
    {"4294967297 * * * *", {"minute", "out of range"}},
    {"18446744073709551617 * * * *", {"minute", "out of range"}},

    {"*/0 * * * *", {"minute", "step must be a number from 1 to 60"}},
    {"*/90 * * * *", {"minute", "step must be a number from 1 to 60"}},
    {"* */4294967297 * * *", {"hour", "step must be a number from 1 to 24"}},
    {"*/ * * * *", {"minute", "step"}},
    {"*/-1 * * * *", {"minute", "step"}},
    {"*/2/2 * * * *", {"minute", "step"}},
    {"* * * * */mon", {"day of week", "from 1 to 7"}},
    {"/5 * * * *", {"minute", "a value is missing"}},
    {"-5 * * * *", {"minute", "a value is missing"}},
    {"* * 5- * *", {"day of month", "a value is missing"}},
    {"1-2-3 * * * *", {"minute", "\"2-3\" is not a number"}},
    {"*-5 * * * *", {"minute", "\"*\" is not a number"}},
    {"+5 * * * *", {"minute", "not a number"}},
    {"0 4:30 * * *", {"hour", "not a number"}},
    {"mon * * * *", {"minute", "not a number"}},
    {"0 0 1 mon *", {"the month field", "English name"}},
    {"0 0 * * mon-thurs", {"day of week", "\"thurs\" is not a number or an English name"}},
    {"0 0 * * mo", {"day of week", "three letters"}},
    {"0 ? * * *", {"hour", "only the two day fields take ?"}},
    {"1,,2 * * * *", {"the minute field (0-59) has \"1,,2\"", "comma"}},
    {"1, * * * *", {"minute", "comma"}},
    {"0 0 1, 10, 20 * *", {"7 fields", "no space after its commas"}},
    {"0 22-2 * * *", {"hour", "backwards; to wrap around, write 22-23,0-2"}},
    {"0 0 1 nov-feb *", {"the month field", "write 11-12,1-2"}},
    {"0 0 * * fri-mon", {"day of week", "write 5-6,0-1"}},

    {"0 0 30 2 *", {"never fire: the day of month field has \"30\"", "days 1-29"}},
    {"0 0 0 31 4,6 ?", {"day of month field has \"31\"", "month \"4,6\" has only days 1-30"}},
    {"0 0 30-31 feb */1", {"never fire", "day of month"}},

    {NULL, {"cron", "NULL"}},
    {"", {"cron", "empty"}},
    {" \t\r\n", {"cron", "empty"}},
    {"*****", {"has 1 field,", "needs 5"}},
    {"* * * *", {"has 4 fields", "6 with seconds first"}},
    {"* * * * * * * * *", {"has 9 fields", "needs 5"}},

    {"0 0 L * *", {"day of month", "L, W and #"}},
    {"0 0 0 L-3 * ?", {"day of month", "L, W and #"}},
    {"0 0 0 LW * ?", {"day of month", "L, W and #"}},
    {"0 0 15W * *", {"day of month", "L, W and #"}},
    {"0 0 * * 5L", {"day of week", "L, W and #"}},
    {"0 0 12 ? * L", {"day of week", "L, W and #"}},
    {"0 0 12 * * friL", {"day of week", "L, W and #"}},
    {"0 0 12 * * FRI#3", {"day of week", "L, W and #"}},
    {"0 0 12 * * ? 2030", {"7 fields", "no year field"}},
    {"0 0 12 * * ? *", {"7 fields", "no year field"}},
    {"0 0 12 * * friL 2030", {"7 fields", "no year field"}},
    {"0 12 * * ? *", {"the month field", "no year field"}},
    {"0 12 1 1 * 2030", {"day of week", "no year field"}},
    {"@reboot", {"@reboot", "when your program starts"}},
    {"@every 5m", {"@every", "use a step"}},
    {"@dialy", {"\"@dialy\"", "@daily"}},
    {"@daily /bin/backup", {"\"/bin/backup\"", "command"}},
    {"0 4 * * * /bin/backup", {"\"/bin/backup\"", "command"}},
    {"0 4 31 * mon backup", {"\"backup\"", "command"}},
    {"0 4 * * * root echo 'hi' >/dev/null", {"\"root\"", "command"}},
    {"0 0 4 * * mon ./backup", {"\"./backup\"", "command"}},
    {"0 0 4 * * funday", {"\"funday\"", "day of week"}},
    {"0 0 4 * * mon-fry", {"\"fry\"", "the day of week field"}},
    {"CRON_TZ=Europe/Berlin 0 4 * * *", {"CRON_TZ=", "as the zone"}},
    {"TZ=UTC 0 4 * * *", {"TZ=", "as the zone"}},
    {"CRON_TZ=UTC\n0 4 * * *", {"CRON_TZ=", "as the zone"}},
    {"# 0 4 * * *", {"#", "comment"}},
    {"0 4 * * * # nightly", {"\"#\"", "comment"}},
    {"cron(0 12 * * ? *)", {"cron(", "only the fields"}},
    {"\"0 4 * * *\"", {"quotes", "remove"}},
    {"'@daily'", {"quotes", "remove"}},
    {"\u201c0 4 * * *\u201d", {"quotes", "remove"}},
    {"0\u00a04 * * *", {"non-breaking space", "plain space"}},
    {"\ufeff0 4 * * *", {"byte order mark", "BOM"}},
    {"0 4 * * 1\u20135", {"dash", "plain -"}},
    {"0 4 * * *\n0 5 * * *", {"line break", "one line"}},

    {"0 0 1 m\u00e4r *", {"the month field", "\"m\\xc3\\xa4r\""}},
    {"\x1b[2J * * * *", {"minute", "\"\\x1b[2J\""}},
    {"%n%s * * * *", {"minute", "\"%n%s\""}},
};

TEST(a_bad_expression_is_explained, .rows = COUNT_OF(bad)) {
    const pat_error err = refusal(bad[row].cron, (pat_zone){0}, NEW_YEAR_MS);
    EXPECT_MENTIONS(err, bad[row].words[0]);
    EXPECT_MENTIONS(err, bad[row].words[1]);
}

TEST(a_long_field_leaves_room_for_the_reason) {
    char cron[400] = "0 0 * * mon-";
    memset(cron + strlen(cron), '\xff', 300);
    const pat_error err = refusal(cron, (pat_zone){0}, 0);
    EXPECT_MENTIONS(err, "\\xff...\"");
    EXPECT_MENTIONS(err, "as three letters");
}

TEST(an_expression_has_a_longest_length) {
    char cron[PAT_MAX_CRON + 2] = "@hourly";
    memset(cron + strlen(cron), ' ', PAT_MAX_CRON - strlen(cron));
    EXPECT_INT(next_tick(cron, (pat_zone){0}, 0), HOUR_MS);
    cron[PAT_MAX_CRON] = ' ';
    EXPECT_MENTIONS(refusal(cron, (pat_zone){0}, 0), "too long: the most is 1024 bytes");
}

TEST(the_other_arguments_are_checked) {
    const pat_zone utc = {0}, too_far = {.offset_minutes = 1081}, both = {60, true};
    EXPECT_MENTIONS(refusal("@daily", too_far, 0), "zone.offset_minutes");
    EXPECT_MENTIONS(refusal("@daily", both, 0), "choose one");
    EXPECT_MENTIONS(refusal("@daily", utc, -1), "after_ms");
    EXPECT_MENTIONS(refusal("@daily", utc, PAT__LAST_MS + 1), "after_ms");
    EXPECT_MENTIONS(refusal("@daily", utc, INT64_MAX), "after_ms");

    pat_error err = {0};
    EXPECT_STATUS(pat_cron_next("@daily", utc, 0, NULL, &err), PAT_EINVAL);
    EXPECT_OUTCOME(err, PAT_EINVAL);
    EXPECT_MENTIONS(err, "next_ms is NULL");
}
