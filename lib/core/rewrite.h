/* Sending commands in a cheaper form than the one in which they were built.
 *
 * The command that a constructor builds must work as it is. It may also have a rewrite function,
 * which the engine calls just before it sends: with that command alone, or with a group that are
 * waiting together and have the same script, rewrite function and shared words (those before
 * pat__item()). The function builds one call that does the work of them all: native commands in
 * place of a script, or one item in place of many for the same key. Each command must get exactly
 * the result that it would have got alone, in the order of the group.
 *
 * Commands are sent as they were built on a hiredis context, while their slot migrates, and after
 * the server has refused the rewritten call for lack of a permission. */
#ifndef PAT__REWRITE_H
#define PAT__REWRITE_H

#include "core/op.h"

enum {
    PAT__MAX_GROUP = 128,
    /* The most words in a command that serves several operations. Managed services accept 3,999. */
    PAT__MAX_FUSED_WORDS = 3999
};

/* Turns the reply to a rewritten call into a reply for each command, in answers, which starts out
 * NULL. It may also set each command's common and extra. Returns false if the reply has the wrong
 * shape. An answer that is left NULL means that memory ran out.
 *
 * If the call had several commands, *reply is an array of their replies. To take *reply or one of
 * its elements, set its place to NULL. An operation may have timed out meanwhile, so read only its
 * words, its handle and its own struct, and never its out. */
typedef bool pat__split_fn(pat__command *const *commands, size_t count, redisReply **reply,
                           redisReply **answers);

/* One way to send a group. Give it static storage. */
typedef struct pat__call_form {
    /* May be NULL if the call serves one command, which then gets the reply as it is. */
    pat__split_fn *split;
    /* The commands, which must be reads, are sent between MULTI and EXEC. An error from any of them
     * is the error of the whole call. Without this, only the first command may write or call a
     * script, and only its error is the whole call's: split gets the errors of the others. */
    bool transaction;
    /* The call only reads, and uses a command that the original does not, so the ACL may forbid it.
     * Each connection tries it once, beside the original, before it relies on it. A transaction is
     * always tried first. */
    bool try_first;
} pat__call_form;

/* A pat__rewrite_fn (see command.h) adds the call's commands to call with pat__send() or
 * pat__call(), and returns their form. It may lower *count, to 1 at least; the remaining commands
 * are then offered to it again. It returns NULL, having added nothing, to have *count commands sent
 * as they were built. If the call comes out too large, it is asked again for half as many.
 *
 * An error for the whole call fails every command of the group, so it must be one that each of them
 * would have got. Nothing is sent again to find out which was to blame, since later commands on the
 * same key would then overtake it. */

/* The words of a command, for a rewrite function. A script's keys are numbered apart from its
 * arguments. All words of a plain command are arguments, and its name is the first. */
pat_str pat__shared_key(const pat__command *command, size_t index);
pat_str pat__shared_arg(const pat__command *command, size_t index);
pat_str pat__item_key(const pat__command *command, size_t index);
pat_str pat__item_arg(const pat__command *command, size_t index);

/* Sorts commands into classes by the keys of their items, or by their items' arguments if the items
 * have no keys. class_of[i] becomes the class of command i, numbered from 0 in order of first
 * appearance. Returns the number of classes. */
size_t pat__classify_items(pat__command *const *commands, size_t count, uint8_t *class_of);

/* For a rewrite function that calls a script with one item for each key. The first sorts commands
 * into classes by their first key, and the second adds each class's key to call. The third tells
 * whether such a call is cheaper than count small writes like first. */
size_t pat__classify_keys(pat__command *const *commands, size_t count, uint8_t *class_of);
void pat__send_distinct_keys(pat__op *call, pat__command *const *commands, size_t count,
                             const uint8_t *class_of);
bool pat__merging_pays(const pat__command *first, size_t count, size_t keys);

/* The split function of a batch script (script.h), for a call with one item for each command. A
 * form without a split function uses it if the call is one command, of a batch script. */
pat__split_fn pat__split_batch;

/* Replies for a split function, as hiredis would have made them. Each is NULL if memory is out. */
redisReply *pat__reply_new_int(int64_t value);
redisReply *pat__reply_new_text(pat_str text);
redisReply *pat__reply_new_error(pat_str text);
redisReply *pat__reply_new_nil(void);
redisReply *pat__reply_copy(const redisReply *reply);

/* Takes ownership of the elements. If one is NULL, it frees the others and returns NULL. */
redisReply *pat__reply_new_array(redisReply *const *elements, size_t count);

/* An array whose count elements are NULL, for the caller to fill in. */
redisReply *pat__reply_new_empty_array(size_t count);

#endif
