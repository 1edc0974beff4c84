/* The commands, and a parsed command line. */
#ifndef CLI_COMMAND_H
#define CLI_COMMAND_H

#include "options.h"
#include "report.h"

#include <time.h>

enum { MAX_OPERANDS = 4, MAX_OWN_MEANINGS = 1 };

typedef struct command command;

typedef struct {
    const char *topic;                  /* NULL if none was named. */
    const command *command;             /* NULL if none was named in full. */
    const char *operands[MAX_OPERANDS]; /* NULL where an optional one is left out. */
    char **program;                     /* The rest of the line, for a command that runs one. */
    uint64_t given;
    char *text[OPTION_COUNT];     /* In argv, or NULL. */
    int64_t number[OPTION_COUNT]; /* The given value, else the default, else 0. */
    char usage_error[512];        /* The first usage error, or empty. */
} request;

/* The help and default that an option has for one command, in place of its usual ones. */
typedef struct {
    option_id id;
    const char *help, *fallback;
} own_meaning;

struct command {
    const char *topic, *verb; /* verb is NULL if the topic has one command. */
    const char *operands;     /* As help shows them. */
    size_t min_operands, max_operands;
    const char *surplus_advice; /* For too many operands. May be NULL. */
    bool runs_program;
    uint64_t accepts, needs;
    own_meaning own_meanings[MAX_OWN_MEANINGS];
    const char *summary, *details;
    int (*run)(pat_client *db, const request *asked); /* Returns the exit code. */
};

extern const command health_command, sessions_list_command, sessions_revoke_command,
    limit_show_command, limit_reset_command, limit_block_command, limit_unblock_command,
    board_command, queue_stats_command, queue_push_command, queue_dead_command, queue_retry_command,
    queue_purge_command, queue_status_command, queue_pause_command, queue_resume_command,
    queue_schedules_command, queue_schedule_command, queue_unschedule_command, queue_repair_command,
    lock_command, overview_command, locks_command, counter_command, stream_command;

/* Ends with NULL. */
extern const command *const commands[];

/* Reads a command line, and goes on after a usage error, so that it still finds --json and --help.
 */
void request_parse(request *asked, char **arguments);

/* The option as that command has it. named may be NULL. */
option option_of(const command *named, option_id id);

/* Describes the command that was named, or else the topic, or else the tool. */
void print_help(const request *asked);

static inline int64_t unix_ms(void) {
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    return (int64_t)now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

/* --wait as the library takes it. */
static inline int64_t asked_wait_ms(const request *asked) {
    return asked->number[OPT_WAIT] == PAT_FOREVER ? PAT_MAX_DURATION_MS : asked->number[OPT_WAIT];
}

/* Runs op, and reports a failure. Returns the exit code. */
static inline int perform(pat_client *db, pat_op op) {
    pat_error err;
    return pat_run(db, op, &err) == PAT_OK ? EXIT_DONE : report_error(&err);
}

#endif
