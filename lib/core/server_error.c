/* What a server's errors mean. Codes decide wherever there is one, since servers word the rest
 * differently. */
#include "core/reply.h"

#include "core/error.h"
#include "core/text.h"

static const struct meaning {
    const char *code;
    const char *phrase; /* Only to tell apart the many things that ERR stands for. */
    pat__error_class refusal;
    pat_status status;
    const char *advice;
} meanings[] = {
#define ACL_ADVICE "the user's ACL forbids this; grant the key, channel or command"
#define DATA_ADVICE "the key holds something else; use another name or delete the key"
    {"NOSCRIPT", NULL, PAT__NO_SCRIPT, PAT_ESERVER, NULL},
    {"MOVED", NULL, PAT__MOVED, PAT_EUNAVAILABLE, "the key is on another node of the cluster"},
    {"ASK", NULL, PAT__ASK, PAT_EUNAVAILABLE, "the key is moving to another node of the cluster"},
    {"TRYAGAIN", NULL, PAT__MIGRATING, PAT_EUNAVAILABLE, "the keys' slot is being migrated"},
    {"CLUSTERDOWN", NULL, PAT__NOT_PRIMARY, PAT_EUNAVAILABLE, NULL},
    {"READONLY", NULL, PAT__NOT_PRIMARY, PAT_EUNAVAILABLE,
     "the server is a replica; connect to the primary"},
    {"MASTERDOWN", NULL, PAT__NOT_PRIMARY, PAT_EUNAVAILABLE,
     "the server is a replica; connect to the primary"},
    {"UNBLOCKED", NULL, PAT__TEMPORARY, PAT_EUNAVAILABLE, NULL},
    {"LOADING", NULL, PAT__TEMPORARY, PAT_EUNAVAILABLE, NULL},
    {"BUSY", NULL, PAT__TEMPORARY, PAT_EUNAVAILABLE, NULL},
    {"NOREPLICAS", NULL, PAT__TEMPORARY, PAT_EUNAVAILABLE, NULL},
    {"MISCONF", NULL, PAT__PERMANENT, PAT_EUNAVAILABLE,
     "the server cannot save to its disk and refuses writes; see its log"},
    {"NOPERM", NULL, PAT__FORBIDDEN, PAT_EAUTH, ACL_ADVICE},
    {"NOAUTH", NULL, PAT__PERMANENT, PAT_EAUTH,
     "the server needs a password; put it in the URL or the options"},
    {"WRONGPASS", NULL, PAT__PERMANENT, PAT_EAUTH, NULL},
    {"OOM", NULL, PAT__PERMANENT, PAT_EFULL,
     "the server is out of memory; free some or raise maxmemory"},
    {"WRONGTYPE", NULL, PAT__PERMANENT, PAT_EDATA, DATA_ADVICE},
    {"INVALIDOBJ", NULL, PAT__PERMANENT, PAT_EDATA, DATA_ADVICE},
    {"NOGROUP", NULL, PAT__PERMANENT, PAT_ESERVER,
     "the stream has no such group; make it with stream_create_group"},
    /* The last two codes are our own scripts'. */
    {"BADDATA", NULL, PAT__PERMANENT, PAT_EDATA, DATA_ADVICE},
    {"RANGE", NULL, PAT__PERMANENT, PAT_ERANGE, "nothing was changed"},
    {"ERR", "ACL failure", PAT__PERMANENT, PAT_EAUTH, ACL_ADVICE},
    {"ERR", "user executing the script", PAT__PERMANENT, PAT_EAUTH, ACL_ADVICE},
    {"ERR", "would overflow", PAT__PERMANENT, PAT_ERANGE, "nothing was changed"},
    {"ERR", "value is not an integer", PAT__PERMANENT, PAT_EDATA, DATA_ADVICE},
#undef ACL_ADVICE
#undef DATA_ADVICE
};

bool pat__reply_has_code(const redisReply *reply, const char *code) {
    pat_str rest = {reply->str, reply->len};
    return pat__reply_is_error(reply) && pat__equal(pat__split(&rest, ' '), pat_cstr(code));
}

static const struct meaning *meaning_of(const redisReply *error) {
    static const struct meaning other = {NULL, NULL, PAT__PERMANENT, PAT_ESERVER, NULL};
    for (size_t i = 0; i < PAT__COUNT(meanings); i++)
        if (pat__reply_has_code(error, meanings[i].code) &&
            (!meanings[i].phrase || strstr(error->str, meanings[i].phrase)))
            return &meanings[i];
    return &other;
}

pat__error_class pat__classify_error(const redisReply *error) {
    /* The server appends the place to an error that a running script or function raised. */
    const bool raised =
        strstr(error->str, "on @user_script:") || strstr(error->str, "on @user_function:");
    return raised ? PAT__SCRIPT_ERROR : meaning_of(error)->refusal;
}

void pat__describe_script_error(const redisReply *error, const pat__script *script,
                                pat_error *err) {
    const struct meaning *const meaning = meaning_of(error);
    char text[sizeof err->message];
    pat__locate_script_error(script, error->str, text, sizeof text);
    if (meaning->advice)
        pat__error(err, meaning->status, "%s (%s)", meaning->advice, text);
    else
        pat__error(err, meaning->status, "the server refused: %s", text);
}

void pat__describe_server_error(const redisReply *error, pat_error *err) {
    pat__describe_script_error(error, NULL, err);
}
