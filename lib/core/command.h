/* The commands of an operation's next step.
 *
 * pat__send() or pat__call() begins a command, and the other functions add to the latest one. A
 * script's keys come before its arguments. All of them do nothing once the operation has failed, so
 * a constructor checks only at the end. */
#ifndef PAT__COMMAND_H
#define PAT__COMMAND_H

#include "core/list.h"
#include "core/script.h"
#include "core/text.h"

typedef struct pat_op_state pat__op;

/* A run of words, already encoded, in the operation's buffer: first the keys, then the arguments.
 */
typedef struct {
    size_t start, key_bytes, arg_bytes;
    uint32_t keys, args;
} pat__words;

enum { PAT__NO_SLOT = -1 };

typedef struct pat__command pat__command;

/* Builds a cheaper call for commands that are about to be sent: see rewrite.h. */
typedef const struct pat__call_form *pat__rewrite_fn(pat__op *call, pat__command *const *commands,
                                                     size_t *count);

struct pat__command {
    pat__op *op;
    pat__rewrite_fn *rewrite;
    const pat__script *script; /* NULL for a plain command, all of whose words are arguments. */
    pat__words shared, own;    /* The words before and after pat__item(). */
    size_t key_at, key_length; /* The first key, which chooses the node. */
    int64_t blocks_ms;         /* How long the server may hold it, beyond the timeout. */
    int slot;
    pat__effect effect;
    bool has_item, keyed, many_keys, merge_equal, accepts_error;
    bool blocking;  /* The server may hold it, so it needs a dedicated connection. */
    bool is_slice;  /* It is part of a wait (slices.h), whether it blocks or not. */
    bool publishes; /* It writes no key, so a server that refuses writes still accepts it. */

    /* The rest belongs to the runner. */
    bool in_doubt; /* It writes, and was sent without being answered. */
    struct redisReply *reply;
    int64_t common, extra; /* See pat__replies. */
    pat__link link;
    struct pat__delivery {
        struct pat__pipeline *pipeline; /* Where it is in flight. */
        const char *obstacle;           /* While it is held or queued: why it cannot be sent. */
        uint64_t end_offset;            /* Where its bytes end in the connection's output. */
        uint8_t state;                  /* A pat__command_state. */
        uint8_t refusals, script_misses;
        bool unfused;   /* It is sent alone, as it was built. */
        bool asking;    /* It follows an ASK redirect. */
        bool withdrawn; /* It was taken back from a silent connection. */
    } delivery;
};

static inline pat__command *pat__command_at(pat__link *link) {
    return PAT__CONTAINER_OF(link, pat__command, link);
}

/* Begins a plain command. name may be several words, such as "XGROUP CREATE", or none. */
void pat__send(pat__op *op, pat_effect effect, const char *name);

/* Begins a call of a script. */
void pat__call(pat__op *op, const pat__script *script);

/* Ends the words that fused commands must have in common, and begins this command's own item. It is
 * for batch scripts and for commands with a rewrite function. */
void pat__item(pat__op *op);

/* Lets equal commands that wait together be sent once, and each get a copy of the reply. It is for
 * reads, and for writes where a second call would change nothing and get the same reply. */
void pat__merge_equal(pat__op *op);

/* Gives the command a rewrite function. */
void pat__set_rewrite(pat__op *op, pat__rewrite_fn *rewrite);

/* Each adds one word, joined from parts. */
void pat__key_parts(pat__op *op, const pat_str *parts, size_t count);
void pat__arg_parts(pat__op *op, const pat_str *parts, size_t count);
#define PAT__KEY(op, ...) pat__key_parts(op, PAT__PARTS(__VA_ARGS__))
#define PAT__ARG(op, ...) pat__arg_parts(op, PAT__PARTS(__VA_ARGS__))

/* The parts {:subject} that end a key. The subject comes last, so any bytes give a key of their
 * own; the colon keeps the hash tag from being empty, so keys with one subject always share a slot.
 */
#define PAT__SUBJECT_TAG(subject) PAT__LIT("{:"), (subject), PAT__LIT("}")

void pat__arg_text(pat__op *op, const char *text);
void pat__arg_int(pat__op *op, int64_t value);
void pat__arg_double(pat__op *op, double value);

/* The step gets the command's error reply, which would otherwise fail the operation. */
void pat__tolerate_error(pat__op *op);

/* Declares this call of a writing script to be repeatable, though other calls of it are not. */
void pat__set_repeatable(pat__op *op);

/* For a write that is harmless to repeat, but would then answer differently: it may be sent again
 * if the caller wants no result. */
void pat__repeat_if_unread(pat__op *op);

/* The server may hold the command, for up to ms beyond the timeout. */
void pat__may_block(pat__op *op, int64_t ms);

/* The command publishes a message, and writes no key. */
void pat__mark_publish(pat__op *op);

/* Sends a command that has no key to the owner of a slot. */
void pat__route_to_slot(pat__op *op, int slot);

/* The command's first key. Its ptr is NULL if it has none. */
pat_str pat__command_key(const pat__command *command);

#endif
