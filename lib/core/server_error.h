/* What a server's error replies mean. Every runner and connection asks here. */
#ifndef PAT__SERVER_ERROR_H
#define PAT__SERVER_ERROR_H

#include "core/script.h"

#include <hiredis.h>

typedef enum {
    PAT__PERMANENT,    /* The same would happen again. */
    PAT__UNRECOGNIZED, /* An error that we do not know. It is probably permanent. */
    PAT__FORBIDDEN,    /* By the ACL. One key of a batch may be to blame. */
    PAT__CROSS_SLOT,   /* The keys are in several slots. */
    PAT__TOO_LARGE,    /* A proxy limits the size of a command. */
    PAT__SCRIPT_ERROR, /* A script began to run and stopped. */
    PAT__NO_SCRIPT,
    PAT__TEMPORARY,   /* The server is loading, busy or short of replicas. */
    PAT__MIGRATING,   /* The keys are split between two nodes. */
    PAT__NOT_PRIMARY, /* This server is not, or no longer, the one that can serve it. */
    PAT__MOVED,
    PAT__ASK
} pat__error_class;

pat__error_class pat__classify_error(const redisReply *error);

/* Whether the server refused the command before running it, and would refuse it again. */
bool pat__error_is_final(const redisReply *error);

/* Whether its code and words are none that the library knows, wherever it was raised. */
bool pat__error_is_unrecognized(const redisReply *error);

/* Which other commands the server would refuse for the same reason. */
typedef enum { PAT__NO_OUTAGE, PAT__WRITE_OUTAGE, PAT__FULL_OUTAGE } pat__outage;

pat__outage pat__outage_of(const redisReply *error, bool command_writes);

/* Whether reply is an error with this code. */
bool pat__reply_has_code(const redisReply *reply, const char *code);

/* The status and message for an error reply that is not tried again. */
pat_status pat__status_of_error(const redisReply *error);
void pat__describe_server_error(const redisReply *error, pat_error *err);

/* The same, naming the .lua file and line if script raised the error. script may be NULL. */
void pat__describe_script_error(const redisReply *error, const pat__script *script, pat_error *err);

#endif
