/* The application's own commands and scripts, as operations. */
#include "patterns/hiredis.h"

#include "core/op.h"
#include "core/token.h"

enum { MAX_WORDS = 1 << 20 };

struct pat_script {
    pat__handle handle;
    pat__script script;
};

static void take_reply(pat__op *op, const pat__replies *replies) {
    *(redisReply **)op->out = replies->at[0];
    replies->at[0] = NULL;
}

static void clear_reply(void *out) {
    pat__reply_free(*(redisReply **)out);
}

/* Whether word is one of the names, which are separated by spaces. */
static bool is_among(pat_str word, const char *names) {
    for (pat_str rest = pat_cstr(names); rest.ptr;)
        if (pat__equal_nocase(word, pat__split(&rest, ' ')))
            return true;
    return false;
}

static bool changes_connection(const pat_str *argv, size_t argc) {
    if (argc > 1 && is_among(argv[0], "CLIENT SCRIPT"))
        return is_among(argv[1], "REPLY TRACKING CACHING DEBUG");
    return is_among(argv[0],
                    "AUTH HELLO SELECT RESET QUIT MULTI EXEC DISCARD WATCH UNWATCH MONITOR "
                    "SUBSCRIBE PSUBSCRIBE SSUBSCRIBE UNSUBSCRIBE PUNSUBSCRIBE SUNSUBSCRIBE "
                    "SYNC PSYNC REPLCONF ASKING READONLY READWRITE");
}

static bool can_block(const pat_str *argv, size_t argc) {
    if (!is_among(argv[0], "XREAD XREADGROUP"))
        return is_among(argv[0], "BLPOP BRPOP BLMPOP BLMOVE BRPOPLPUSH BZPOPMIN BZPOPMAX BZMPOP");
    for (size_t i = 1; i < argc; i++)
        if (is_among(argv[i], "BLOCK"))
            return true;
    return false;
}

static bool check_words(pat__op *op, const char *what, const pat_str *words, size_t count) {
    if (count > MAX_WORDS)
        return pat__op_fail(op, PAT_EINVAL, "%s has %zu words; the limit is %d", what, count,
                            MAX_WORDS);
    if (count > 0 && !pat__check_given(op, what, words))
        return false;
    for (size_t i = 0; i < count; i++)
        if (!pat__check_bytes(op, "a word of the command", words[i], PAT_MAX_VALUE))
            return false;
    return true;
}

static bool check_command(pat__op *op, pat_effect effect, const pat_str *argv, size_t argc) {
    if (!pat__check_range(op, "effect", effect, PAT_WRITES, PAT_REPEATABLE) ||
        !check_words(op, "argv", argv, argc))
        return false;
    if (argc == 0)
        return pat__op_fail(op, PAT_EINVAL, "argv is empty: give at least the command's name");
    if (is_among(argv[0], "WAIT WAITAOF"))
        return pat__op_fail(op, PAT_EINVAL,
                            "%.*s would hold up the shared connection: use pat_durable()",
                            PAT__SHOW(argv[0]));
    if (changes_connection(argv, argc))
        return pat__op_fail(op, PAT_EINVAL,
                            "%.*s would change a connection that other operations share: use a "
                            "script, the URL or a connection of your own",
                            PAT__SHOW(argv[0]));
    return true;
}

pat_op pat_command(pat_effect effect, const pat_str *argv, size_t argc, redisReply **out) {
    static const pat__op_kind kind = {.name = "command",
                                      .out_size = sizeof(redisReply *),
                                      .step = take_reply,
                                      .clear = clear_reply};
    pat__op *const op = pat__op_new(&kind, NULL, out);
    if (pat__op_ok(op) && check_command(op, effect, argv, argc)) {
        op->is_barrier = true;
        pat__send(op, effect, "");
        for (size_t i = 0; i < argc; i++)
            (i == 1 ? pat__key_parts : pat__arg_parts)(op, &argv[i], 1);
        if (can_block(argv, argc))
            pat__may_block(op, 0);
    }
    return pat__op_ready(op);
}

pat_script *pat_script_new(pat_effect effect, pat_str source, pat_error *err) {
    if (!pat__option_range("effect", effect, PAT_WRITES, PAT_REPEATABLE, err))
        return NULL;
    if (!source.ptr || source.len == 0 || source.len > PAT_MAX_VALUE) {
        pat__error(err, PAT_EINVAL, "the script's source must have from 1 to %d bytes",
                   PAT_MAX_VALUE);
        return NULL;
    }
    pat_script *const made = pat__handle_new(sizeof *made, source.len + 1, "script", "", err);
    if (!made)
        return NULL;
    char *text = pat__handle_extra(made, sizeof *made);
    made->script = (pat__script){.source = pat__copy_and_advance(&text, source),
                                 .effect = pat__effect_of(effect),
                                 .user_supplied = true};
    pat__script_sha(made->script.sha, source);
    return made;
}

void pat_script_free(pat_script *script) {
    pat__handle_release(script);
}

pat_op pat_script_call(const pat_script *script, const pat_str *keys, size_t key_count,
                       const pat_str *args, size_t arg_count, redisReply **out) {
    static const pat__op_kind kind = {.name = "script_call",
                                      .handle = "script",
                                      .out_size = sizeof(redisReply *),
                                      .step = take_reply,
                                      .clear = clear_reply};
    pat__op *const op = pat__op_new(&kind, script, out);
    if (pat__op_ok(op) && check_words(op, "keys", keys, key_count) &&
        check_words(op, "args", args, arg_count)) {
        op->is_barrier = true;
        pat__call(op, &script->script);
        for (size_t i = 0; i < key_count; i++)
            PAT__KEY(op, keys[i]);
        for (size_t i = 0; i < arg_count; i++)
            PAT__ARG(op, args[i]);
    }
    return pat__op_ready(op);
}
