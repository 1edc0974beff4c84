/* What the limiters of one name hold against a subject, found from their keys. */
#ifndef CLI_LIMITERS_H
#define CLI_LIMITERS_H

#include "command.h"
#include "stored_key.h"

#define CALENDAR_OPTIONS (OPT(PERIOD) | OPT(ZONE) | OPT(ANCHOR_MS))

/* All four commands accept these, so a command line can be reused with another verb. */
#define LIMIT_COMMAND                                                                              \
    .topic = "limit", .operands = "NAME SUBJECT", .min_operands = 2, .max_operands = 2,            \
    .accepts = OPT(LIMIT) | OPT(WINDOW) | OPT(ALGORITHM) | OPT(BURST) | OPT(GROUP) | OPT(SHARDS) | \
               OPT(KEY_TEMPLATE) | OPT(NO_SCAN) | CALENDAR_OPTIONS

/* A subject's count or block. */
typedef struct {
    stored_key shape;
    bool matches; /* It agrees with every option that was given. */
    bool unreadable;
    int64_t used;
    pat_verdict verdict; /* Of a look. Without --limit, only what it says of a block is true. */
} limit_entry;

typedef struct {
    limit_entry *at;
    size_t count, matching;
} limit_list;

typedef struct {
    pat_client *db;
    const request *asked;
    bool repairs; /* A key that holds something else is then listed, and is no failure. */
    bool scanned; /* Otherwise the lists hold only what the options lead to. */
    limit_list counts, blocks;
    limit_list layouts; /* Each combination of group and shards that any subject has a count in. */
    bool has_adopted_block;
} limiters;

/* Fills in the lists from the keys alone. If it cannot, it warns and leaves scanned false. */
void scan_limiters(limiters *self);

/* Fills in the lists, from a scan or else from the options, and looks at each entry. Like the
 * others, it returns an exit code, and has reported any failure. */
int find_limiters(limiters *self);

/* Refuses if there is no --window or --period, and nothing was found to take its place. */
int require_window(const limiters *self);

/* The count or block that the options alone lead to. */
limit_entry entry_from_options(const request *asked, bool is_block);

/* Sets the entry's used and verdict. */
int look_at(const limiters *self, limit_entry *entry);

typedef enum { LIMIT_RESET, LIMIT_BLOCK, LIMIT_UNBLOCK } limit_change;

int change_limit(const limiters *self, const stored_key *shape, limit_change change);

bool same_layout(const stored_key *a, const stored_key *b);

/* Reports both lists as tables. */
void report_limiters(const limiters *self);

/* Warns that no count matched, and says why. */
void warn_of_no_match(const limiters *self);

#endif
