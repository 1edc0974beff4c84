/* A call is what the server gets for one group of commands: a plain command, a script with an item
 * for each command, or what a rewrite function made of them (core/rewrite.h). */
#ifndef PAT__CALL_H
#define PAT__CALL_H

#include "core/rewrite.h"

typedef struct {
    const pat__script *script;  /* The one that is sent, if any. */
    const pat__call_form *form; /* NULL if the commands are sent as they were built. */
    uint16_t count;             /* The commands that it answers. */
    uint16_t items;             /* The same, or 1 if they are equal and share one reply. */
    uint16_t declined; /* Commands after these that the rewrite function also left as built. */
    uint16_t parts;    /* Its own commands, without MULTI and EXEC. */
    uint16_t received; /* Replies so far. */
    redisReply *reply; /* Gathered from them. */
} pat__server_call;

/* Plans a call for the first of count commands that can be fused, and for as many after it as one
 * call can serve. With scratch, which the rewritten commands are built in, it may rewrite them. */
pat__server_call pat__call_plan(pat__command *const *commands, size_t count, pat__op *scratch);

/* Appends the call that was just planned to out. by_source sends EVAL in place of EVALSHA. Returns
 * false if memory is out; out may then hold part of the call. */
bool pat__call_write(pat__server_call *call, pat__command *const *commands, const pat__op *scratch,
                     bool by_source, pat__buffer *out);

/* Takes ownership of the call's next reply. After the last one it returns true, and call->reply is
 * the reply to the whole call, or the error that refused it. */
bool pat__call_receive(pat__server_call *call, redisReply *reply);

/* What a runner does with a command when its call's reply is an error. One that cannot do as it
 * says fails the command. */
typedef enum {
    PAT__FAIL,
    PAT__GIVE_TO_STEP,
    PAT__RESEND_SCRIPT, /* The server has to be given the script first. */
    PAT__RESEND_ALONE,  /* As it was built, since fusing or rewriting it may be to blame. */
    PAT__RETRY_LATER,
    PAT__FOLLOW_REDIRECT
} pat__error_action;

pat__error_action pat__call_error_action(const pat__server_call *call, const pat__command *command);

/* Splits call->reply into an answer for each command, which the caller then owns. An answer is NULL
 * if memory ran out. Returns false, and no answers, if the reply has the wrong shape. */
bool pat__call_split(pat__server_call *call, pat__command *const *commands, redisReply **answers);

/* For a runner that sends each command as it was built: answers or fails the command with reply,
 * and takes ownership of that. It does neither the first time that the server lacks the script. */
void pat__call_answer_alone(pat__command *command, redisReply *reply);

/* Frees what is left of the reply. */
void pat__call_clear(pat__server_call *call);

#endif
