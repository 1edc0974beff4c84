/* Every option of the tool, and how its value is read. */
#ifndef CLI_OPTIONS_H
#define CLI_OPTIONS_H

#include <patterns.h>

typedef enum {
    OPT_URL,
    OPT_TIMEOUT,
    OPT_TLS_CA,
    OPT_TLS_CERT,
    OPT_TLS_KEY,
    OPT_TLS_NAME,
    OPT_JSON,
    OPT_HELP,
    OPT_VERSION,
    OPT_USES,
    OPT_ALL,
    OPT_LIMIT,
    OPT_WINDOW,
    OPT_ANCHOR_MS,
    OPT_ALGORITHM,
    OPT_BURST,
    OPT_GROUP,
    OPT_SHARDS,
    OPT_KEY_TEMPLATE,
    OPT_NO_SCAN,
    OPT_FOR,
    OPT_COUNT,
    OPT_OFFSET,
    OPT_AROUND,
    OPT_DATA,
    OPT_LOWEST_WINS,
    OPT_TIES,
    OPT_RANKING,
    OPT_PERIOD,
    OPT_ZONE,
    OPT_AGO,
    OPT_HALF_LIFE,
    OPT_KEY,
    OPT_ID,
    OPT_REPLACE,
    OPT_ORDER_KEY,
    OPT_DELAY,
    OPT_PRIORITY,
    OPT_MAX_PAYLOAD,
    OPT_LEASE,
    OPT_WAIT,
    OPT_LEAVE_CHILDREN,
    OPTION_COUNT
} option_id;

/* Sets of options are bits. */
#define OPT(name) (UINT64_C(1) << OPT_##name)
#define GLOBAL_OPTIONS (OPT(USES) - 1)

static inline bool set_has(uint64_t set, option_id id) {
    return set >> id & 1;
}

/* The value of --zone local. Any other is minutes east of UTC. */
#define ZONE_LOCAL INT64_MAX

static inline pat_zone zone_of(int64_t value) {
    return value == ZONE_LOCAL ? (pat_zone){.local = true}
                               : (pat_zone){.offset_minutes = (int)value};
}

typedef enum {
    TAKES_NOTHING,
    TAKES_TEXT,
    TAKES_NUMBER,
    TAKES_DURATION, /* Also "forever", if max is PAT_FOREVER. */
    TAKES_CHOICE,   /* Gives the index of the word. */
    TAKES_CHOICES,  /* Comma-separated words. Gives a bit for each. */
    TAKES_ZONE
} option_kind;

typedef struct {
    const char *name;
    option_kind kind;
    const char *placeholder; /* For choices: the words, separated by |. */
    const char *help;
    const char *fallback; /* Read when the option is not given. */
    int64_t min, max;
} option;

extern const option options[OPTION_COUNT];

/* Reads text as the option's value. Returns false if it is not valid. */
bool option_read(const option *spec, const char *text, int64_t *number);

/* Says what the option takes, to follow "--name needs". */
void option_describe(const option *spec, char *out, size_t size);

#endif
