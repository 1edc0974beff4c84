#include "options.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#define FLAG(word, about) \
    { .name = (word), .kind = TAKES_NOTHING, .help = (about) }
#define TEXT(word, what, about) \
    { .name = (word), .kind = TAKES_TEXT, .placeholder = (what), .help = (about) }
#define CHOICE(word, words, about, usual) \
    { (word), TAKES_CHOICE, (words), (about), (usual), 0, 0 }
#define NUMBER(word, about, usual, min, max) \
    { (word), TAKES_NUMBER, "N", (about), (usual), (min), (max) }
#define DURATION(word, about, usual, min, max) \
    { (word), TAKES_DURATION, "TIME", (about), (usual), (min), (max) }
#define LONGEST PAT_MAX_DURATION_MS

/* Choices are in the order of the library's constants. */
const option options[OPTION_COUNT] = {
    [OPT_URL] = TEXT("url", "URL", "The server; else REDIS_URL, else 127.0.0.1:6379"),
    [OPT_TIMEOUT] = DURATION("timeout", "For each operation", "2s", 1, LONGEST),
    [OPT_TLS_CA] = TEXT("tls-ca", "FILE", "Authorities to trust in place of the system's"),
    [OPT_TLS_CERT] = TEXT("tls-cert", "FILE", "A client certificate"),
    [OPT_TLS_KEY] = TEXT("tls-key", "FILE", "Its key"),
    [OPT_TLS_NAME] = TEXT("tls-name", "HOST", "The name to verify"),
    [OPT_JSON] = FLAG("json", "Print one JSON object"),
    [OPT_HELP] = FLAG("help", "Describe the tool, or a command"),
    [OPT_VERSION] = FLAG("version", "Print the version"),
    [OPT_USES] = {"uses", TAKES_CHOICES, "sessions|limits|boards|locks|queues|billing",
                  "Between commas", "sessions,limits,boards,locks,queues", 0, 0},
    [OPT_ALL] = FLAG("all", "Every one of them"),
    [OPT_LIMIT] = NUMBER("limit", "Units for each window", NULL, 0, PAT_MAX_QUOTA),
    [OPT_WINDOW] = DURATION("window", "The limiter's window", NULL, 1, LONGEST),
    [OPT_ANCHOR_MS] =
        NUMBER("anchor-ms", "A Unix time at which a window begins", NULL, 1, INT64_MAX),
    [OPT_ALGORITHM] =
        CHOICE("algorithm", "sliding-window|fixed-window|sliding-counter|token-bucket",
               "The limiter's algorithm", NULL),
    [OPT_BURST] =
        NUMBER("burst", "What a token bucket holds, if not the limit", NULL, 1, PAT_MAX_QUOTA),
    [OPT_GROUP] = TEXT("group", "GROUP", "The limiter's group"),
    [OPT_SHARDS] = NUMBER("shards", "The limiter's shards", NULL, 0, 16384),
    [OPT_KEY_TEMPLATE] = TEXT("key-template", "TEMPLATE", "The application's key_template"),
    [OPT_NO_SCAN] = FLAG("no-scan", "Use only the options, and do not scan the keys"),
    [OPT_FOR] = DURATION("for", "How long, or forever", NULL, 1, PAT_FOREVER),
    [OPT_COUNT] = NUMBER("count", "The most rows to show", "20", 1, PAT_MAX_BATCH),
    [OPT_OFFSET] = NUMBER("offset", "Rows to skip", "0", 0, INT64_MAX),
    [OPT_AROUND] = TEXT("around", "MEMBER", "Show the rows around this member"),
    [OPT_DATA] = TEXT("data", "NAME", "Add the members' data from this data_name"),
    [OPT_LOWEST_WINS] = FLAG("lowest-wins", "The lowest score is first"),
    [OPT_TIES] = CHOICE("ties", "member|earliest|latest", "Who is first among equals", "member"),
    [OPT_RANKING] =
        CHOICE("ranking", "ordinal|competition|dense", "How equals are numbered", "ordinal"),
    [OPT_PERIOD] =
        CHOICE("period", "all-time|hourly|daily|weekly|monthly", "The calendar period", "all-time"),
    [OPT_ZONE] = {"zone", TAKES_ZONE, "ZONE", "Of the periods: +05:30, -08:00 or local", "+00:00",
                  0, 0},
    [OPT_AGO] = DURATION("ago", "Show the period of this long ago", NULL, 0, LONGEST),
    [OPT_HALF_LIFE] = DURATION("half-life", "Of a board whose scores decay", NULL, 1000, LONGEST),
    [OPT_KEY] = FLAG("key", "NAME is the exact key"),
    [OPT_ID] = TEXT("id", "ID", "Add nothing if a job has this id"),
    [OPT_REPLACE] = FLAG("replace", "Take the place of the job that has the --id"),
    [OPT_ORDER_KEY] = TEXT("order-key", "KEY", "Jobs with one key run one at a time, in order"),
    [OPT_DELAY] = DURATION("delay", "Before the job is ready", "0", 0, LONGEST),
    [OPT_PRIORITY] = NUMBER("priority", "Up to 255; higher goes first", "0", 0, 255),
    [OPT_MAX_PAYLOAD] =
        NUMBER("max-payload", "The most bytes to accept", "1048576", 1, PAT_MAX_VALUE),
    [OPT_LEASE] = DURATION("lease", "How long the lock outlives a crash", "30s", 100, LONGEST),
    [OPT_WAIT] = DURATION("wait", "For the lock; 0 tries once", "forever", 0, PAT_FOREVER),
    [OPT_LEAVE_CHILDREN] = FLAG("leave-children", "Spare what the command leaves running"),
};

/* Reads the digits that text starts with. Returns what follows, or NULL. */
static const char *read_digits(const char *text, int64_t *number) {
    if (!isdigit((unsigned char)*text))
        return NULL;
    char *rest;
    errno = 0;
    *number = strtoll(text, &rest, 10);
    return errno ? NULL : rest;
}

/* A bare number is refused: a window in the wrong unit would silently select another limiter. */
static bool read_duration(const char *text, int64_t *ms) {
    static const struct {
        const char *name;
        int64_t ms;
    } units[] = {{"ms", 1}, {"s", 1000}, {"m", 60000}, {"h", 3600000}, {"d", 86400000}};
    if (strcmp(text, "forever") == 0) {
        *ms = PAT_FOREVER;
        return true;
    }
    const char *unit = read_digits(text, ms);
    for (size_t i = 0; unit && i < sizeof units / sizeof *units; i++) {
        if (strcmp(unit, units[i].name) == 0 && *ms <= LONGEST / units[i].ms) {
            *ms *= units[i].ms;
            return true;
        }
    }
    return unit && !*unit && *ms == 0;
}

/* Returns the index of the word, or -1. */
static int find_choice(const char *choices, const char *word, size_t len) {
    for (int index = 0;; index++) {
        const size_t choice_len = strcspn(choices, "|");
        if (choice_len == len && memcmp(choices, word, len) == 0)
            return index;
        if (!choices[choice_len])
            return -1;
        choices += choice_len + 1;
    }
}

static bool read_choices(const char *choices, const char *text, int64_t *bits) {
    for (*bits = 0;; text++) {
        const size_t len = strcspn(text, ",");
        const int index = find_choice(choices, text, len);
        if (index < 0)
            return false;
        *bits |= INT64_C(1) << index;
        text += len;
        if (!*text)
            return true;
    }
}

static bool read_zone(const char *text, int64_t *minutes_east) {
    if (strcmp(text, "local") == 0) {
        *minutes_east = ZONE_LOCAL;
        return true;
    }
    int64_t hours = 0, minutes = 0;
    if (strlen(text) != strlen("+05:30") || !strchr("+-", text[0]) || text[3] != ':' ||
        read_digits(text + 1, &hours) != text + 3 || read_digits(text + 4, &minutes) != text + 6)
        return false;
    *minutes_east = (hours * 60 + minutes) * (text[0] == '-' ? -1 : 1);
    return minutes < 60;
}

bool option_read(const option *spec, const char *text, int64_t *number) {
    switch (spec->kind) {
    case TAKES_NUMBER: {
        const char *rest = read_digits(text, number);
        return rest && !*rest && *number >= spec->min && *number <= spec->max;
    }
    case TAKES_DURATION:
        return read_duration(text, number) && *number >= spec->min && *number <= spec->max;
    case TAKES_CHOICE:
        *number = find_choice(spec->placeholder, text, strlen(text));
        return *number >= 0;
    case TAKES_CHOICES:
        return read_choices(spec->placeholder, text, number);
    case TAKES_ZONE:
        return read_zone(text, number);
    default:
        /* Empty text usually comes from an unset variable, so it must not select a default. */
        return *text != '\0';
    }
}

void option_describe(const option *spec, char *out, size_t size) {
    switch (spec->kind) {
    case TAKES_NUMBER:
        snprintf(out, size, "a whole number from %" PRId64 " to %" PRId64, spec->min, spec->max);
        break;
    case TAKES_DURATION:
        snprintf(out, size,
                 "a whole number of ms, s, m, h or d, as in 90s, from %" PRId64 "ms to 100 years%s",
                 spec->min, spec->max == PAT_FOREVER ? ", or forever" : "");
        break;
    case TAKES_CHOICE:
    case TAKES_CHOICES:
        snprintf(out, size, "%s of %s", spec->kind == TAKES_CHOICE ? "one" : "some",
                 spec->placeholder);
        break;
    case TAKES_ZONE:
        snprintf(out, size, "an offset such as +05:30, or local");
        break;
    default:
        snprintf(out, size, "a value");
    }
}
