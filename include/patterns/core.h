/* core - strings, statuses, errors and operations: what every other topic builds on.
 *
 * A typed function such as pat_ratelimit_check() does no I/O. It checks and copies its arguments
 * and returns a pat_op, which a runner performs: pat_run() blocks, pat_start() uses a libuv loop.
 *
 * Every operation follows the same rules. Its inputs are copied before it returns. Then its result
 * parameter, which may be NULL, is zeroed (not freed); that memory must stay valid until the
 * operation completes. After a failure the result is still zero, which means denied, absent or not
 * held. A bad argument yields an operation that fails with PAT_EINVAL when it is run.
 *
 * Handles (pat_ratelimit, pat_sessions, ...) are immutable, belong to no client, may be shared by
 * threads and may be freed while their operations run. Handles with equal names share state.
 * Options must be zero-initialised: their reserved words are checked. */
#ifndef PATTERNS_CORE_H
#define PATTERNS_CORE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#ifdef __cplusplus
#define PAT_BEGIN_DECLS extern "C" {
#define PAT_END_DECLS }
#else
#define PAT_BEGIN_DECLS
#define PAT_END_DECLS
#endif

#define PAT_MUST_USE __attribute__((warn_unused_result))
#ifdef __clang__ /* Clang sees the attribute through a short name only when the type has it. */
#define PAT_MUST_USE_TYPE PAT_MUST_USE
#else
#define PAT_MUST_USE_TYPE
#endif

PAT_BEGIN_DECLS

/* The version of these headers. */
#define PAT_VERSION "1.1.0"

/* In options 0 picks the default and PAT_OFF turns the feature off. */
#define PAT_OFF (-1)

/* Limits on input. Anything larger is PAT_EINVAL, and nothing is sent. */
#define PAT_MAX_NAME 512        /* Bytes in a handle's name. */
#define PAT_MAX_SUBJECT 65536   /* Bytes in a subject, user, member or resource. */
#define PAT_MAX_VALUE 536870912 /* Bytes in one argument of a command: the server's own limit. */
#define PAT_MAX_BATCH 10000     /* Items that one operation takes or returns. */
#define PAT_MAX_DURATION_MS INT64_C(3155760000000) /* Any timeout, window or lease: 100 years. */

/* Limits on one reply. Anything larger is PAT_EPROTOCOL. */
#define PAT_MAX_REPLY_BYTES 1073741824
#define PAT_MAX_REPLY_ITEMS 16777216

/* A string of any bytes. An input need not be NUL-terminated. In results, ptr[len] is always '\0'.
 */
typedef struct {
    const char *ptr;
    size_t len;
} pat_str;

/* Borrows a C string. NULL gives the empty string. */
static inline pat_str pat_cstr(const char *s) {
    pat_str r = {s, s ? strlen(s) : 0};
    return r;
}

/* A named value. */
typedef struct {
    pat_str name, value;
} pat_field;

/* Whether an operation succeeded. "Denied", "absent" and "held" are results, and so PAT_OK. */
typedef enum {
    PAT_OK = 0,
    PAT_EINVAL,       /* A bad argument or option. Nothing was sent. */
    PAT_ENOMEM,       /* This process is out of memory. */
    PAT_EUNAVAILABLE, /* Not applied: no server answered in time. Safe to build and run again. */
    PAT_EINDOUBT,     /* A write was sent and not confirmed. It may have been applied. */
    PAT_EPARTIAL,     /* Of a pipeline: some operations succeeded and some did not. */
    PAT_EOVERLOADED,  /* Not applied: the client's own backlog is at its limit. */
    PAT_ECANCELED,    /* Not applied: cancelled, or the client was closed. */
    PAT_EAUTH,        /* Credentials, ACL or certificate refused. */
    PAT_EFULL,        /* Not applied: the server is out of memory. */
    PAT_ERANGE,       /* Not applied: the number would overflow, lose digits or pass a bound. */
    PAT_EDATA,        /* The key holds something that this pattern did not write or expect. */
    PAT_ESERVER,      /* Any other server error, or an unsupported server. */
    PAT_EPROTOCOL     /* The reply was malformed or of the wrong shape for the command. */
} pat_status;

/* An outcome. The message is one line of printable text, empty on success, and never holds a
 * password or a session id. Every pat_error parameter may be NULL. */
typedef struct {
    pat_status status;
    char message[252];
    uint64_t reserved[4];
} pat_error;

/* Returns the constant's own name, such as "PAT_EINVAL", in static storage. */
const char *pat_status_name(pat_status status);

/* Returns the PAT_VERSION of the library that is linked, in static storage. */
const char *pat_version(void);

/* An operation that has been built and not yet run. Any function that takes one consumes it. */
typedef struct PAT_MUST_USE_TYPE pat_op {
    struct pat_op_state *state;
} pat_op;

/* Frees an operation without running it. A null operation is ignored. */
void pat_discard(pat_op op);

/* An operation that succeeds if a server answers. */
PAT_MUST_USE pat_op pat_ping(void);

/* Replaces the server's clock, in Unix milliseconds: for tests and for replaying events.
 * It is read once per operation, by the thread that builds it. */
typedef struct {
    int64_t (*now_ms)(void *arg);
    void *arg;
} pat_clock;

/* Periods are UTC unless an option says otherwise; weeks are ISO weeks. */
typedef enum { PAT_ALL_TIME = 0, PAT_HOURLY, PAT_DAILY, PAT_WEEKLY, PAT_MONTHLY } pat_period;

/* Where periods begin and end. Zeroed, it is UTC. Handles in different zones share no data, except
 * for limiters whose windows begin and end together. */
typedef struct {
    int offset_minutes; /* East of UTC. */
    bool local; /* The process's zone, with its summer time. All processes must agree on it. */
} pat_zone;

PAT_END_DECLS
#endif
