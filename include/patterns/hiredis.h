/* hiredis - for applications that already use hiredis, or need a command that no pattern sends.
 *
 * Include <hiredis/hiredis.h> to read a reply, and link the hiredis that libpatterns was built
 * with. */
#ifndef PATTERNS_HIREDIS_H
#define PATTERNS_HIREDIS_H

#include "core.h"

PAT_BEGIN_DECLS

struct redisContext;
struct redisReply;

/* Performs op on the caller's blocking context, which must have no replies outstanding. The
 * context's own timeout applies. Nothing reconnects or follows a redirect, an operation that waits
 * polls, and a wrapped operation is PAT_EINVAL. After a connection failure, context->err is set as
 * usual, and the context is refused with PAT_EUNAVAILABLE until the caller reconnects it. */
PAT_MUST_USE pat_status pat_context_run(struct redisContext *context, pat_op op, pat_error *err);

/* The same for a pipeline, with the conventions of pat_run_all(). */
PAT_MUST_USE pat_status pat_context_run_all(struct redisContext *context, pat_op *ops, size_t count,
                                            pat_error *errs);

/* What may be done with a command whose reply was lost. */
typedef enum {
    PAT_WRITES = 0, /* It is not sent again, and is PAT_EINDOUBT. */
    PAT_READS,      /* It changes nothing, and is sent again. */
    PAT_REPEATABLE  /* It writes, but running it twice equals running it once: it is sent again. */
} pat_effect;

/* Sends argv as one command. *out is the reply, which the caller frees with freeReplyObject(). An
 * error reply fails the operation instead, with the server's text in the message. On a cluster the
 * command goes to the node that owns argv[1], and follows redirects from there.
 *
 * Commands that would change the shared connection (SELECT, MULTI, SUBSCRIBE and the like) are
 * PAT_EINVAL. Those that can block (BLPOP, XREAD and the like) get a connection of their own, and
 * must answer within the timeout: see pat_with_timeout(). */
PAT_MUST_USE pat_op pat_command(pat_effect effect, const pat_str *argv, size_t argc,
                                struct redisReply **out);

typedef struct pat_script pat_script;

/* Makes a handle for the caller's own Lua script; source is copied. Returns NULL with PAT_EINVAL or
 * PAT_ENOMEM. */
pat_script *pat_script_new(pat_effect effect, pat_str source, pat_error *err);

/* Frees the handle; its operations may still be running. NULL is ignored. */
void pat_script_free(pat_script *script);

/* Calls the script by EVALSHA, loading it when the server lacks it. *out is as for pat_command().
 * On a cluster all keys must share a slot. The server undoes nothing when a script raises an error,
 * so a writing script that raises one is PAT_EINDOUBT; an error that it returns counts as not
 * applied. */
PAT_MUST_USE pat_op pat_script_call(const pat_script *script, const pat_str *keys, size_t key_count,
                                    const pat_str *args, size_t arg_count, struct redisReply **out);

PAT_END_DECLS
#endif
