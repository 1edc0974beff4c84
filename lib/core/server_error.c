#include "core/server_error.h"

#include "core/error.h"
#include "core/reply.h"

/* Codes decide wherever there is one, since servers word the rest differently. The first row that
 * matches counts. */
static const struct meaning {
    const char *code;
    const char *phrase; /* Only to tell apart the things that one code stands for. */
    pat__error_class class;
    pat_status status;
    const char *advice;
} meanings[] = {
#define REPLICA_ADVICE "the server is a replica; connect to the primary"
#define SLOT_ADVICE \
    "the server wants all keys of a call in one slot; see the pattern's notes on clusters"
#define ACL_ADVICE "the user's ACL forbids this; grant the key, channel or command"
#define DATA_ADVICE "the key holds something else; use another name or delete the key"
    {"NOSCRIPT", NULL, PAT__NO_SCRIPT, PAT_ESERVER, NULL},
    {"MOVED", NULL, PAT__MOVED, PAT_EUNAVAILABLE, "the key is on another node of the cluster"},
    {"ASK", NULL, PAT__ASK, PAT_EUNAVAILABLE, "the key is moving to another node of the cluster"},
    {"TRYAGAIN", NULL, PAT__MIGRATING, PAT_EUNAVAILABLE, "the keys' slot is being migrated"},
    {"CLUSTERDOWN", NULL, PAT__NOT_PRIMARY, PAT_EUNAVAILABLE, NULL},
    {"READONLY", NULL, PAT__NOT_PRIMARY, PAT_EUNAVAILABLE, REPLICA_ADVICE},
    {"MASTERDOWN", NULL, PAT__NOT_PRIMARY, PAT_EUNAVAILABLE, REPLICA_ADVICE},
    {"UNBLOCKED", NULL, PAT__TEMPORARY, PAT_EUNAVAILABLE, NULL},
    {"LOADING", NULL, PAT__TEMPORARY, PAT_EUNAVAILABLE, NULL},
    {"BUSY", NULL, PAT__TEMPORARY, PAT_EUNAVAILABLE, NULL},
    {"NOREPLICAS", NULL, PAT__TEMPORARY, PAT_EUNAVAILABLE,
     "the server has too few replicas to accept writes"},
    {"CROSSSLOT", NULL, PAT__CROSS_SLOT, PAT_ESERVER, SLOT_ADVICE},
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
    {"BADDATA", "the keys of the queue disagree", PAT__PERMANENT, PAT_EDATA,
     "a key was evicted or changed by hand; run pat_queue_repair()"},
    {"BADDATA", NULL, PAT__PERMANENT, PAT_EDATA, DATA_ADVICE},
    {"RANGE", NULL, PAT__PERMANENT, PAT_ERANGE, "nothing was changed"},
    {"ERR", "ACL failure", PAT__PERMANENT, PAT_EAUTH, ACL_ADVICE},
    {"ERR", "user executing the script", PAT__PERMANENT, PAT_EAUTH, ACL_ADVICE},
    {"ERR", "would overflow", PAT__PERMANENT, PAT_ERANGE, "nothing was changed"},
    {"ERR", "value is not an integer", PAT__PERMANENT, PAT_EDATA, DATA_ADVICE},
    {"ERR", "with replica instances", PAT__NOT_PRIMARY, PAT_EUNAVAILABLE, REPLICA_ADVICE},
    {"ERR", "CROSSSLOT", PAT__CROSS_SLOT, PAT_ESERVER, SLOT_ADVICE},
    {"ERR", "same slot", PAT__CROSS_SLOT, PAT_ESERVER, SLOT_ADVICE},
    {"ERR", "oo many arg", PAT__TOO_LARGE, PAT_ESERVER, NULL},
    {"ERR", "too large", PAT__TOO_LARGE, PAT_ESERVER, NULL},
#undef REPLICA_ADVICE
#undef SLOT_ADVICE
#undef ACL_ADVICE
#undef DATA_ADVICE
};

bool pat__reply_has_code(const redisReply *reply, const char *code) {
    pat_str rest = {reply->str, reply->len};
    return pat__reply_is_error(reply) && pat__equal(pat__split(&rest, ' '), pat_cstr(code));
}

static const struct meaning *meaning_of(const redisReply *error) {
    static const struct meaning other = {NULL, NULL, PAT__UNRECOGNIZED, PAT_ESERVER, NULL};
    for (size_t i = 0; i < PAT__COUNT(meanings); i++)
        if (pat__reply_has_code(error, meanings[i].code) &&
            (!meanings[i].phrase || strstr(error->str, meanings[i].phrase)))
            return &meanings[i];
    return &other;
}

/* Such an error stops a script at its first write, so nothing has been written. */
static bool refuses_all_writes(const redisReply *error) {
    return pat__reply_has_code(error, "READONLY") || pat__reply_has_code(error, "NOREPLICAS") ||
           pat__reply_has_code(error, "MISCONF");
}

pat__error_class pat__classify_error(const redisReply *error) {
    /* The server appends the place to an error that a running script or function raised. */
    const bool raised =
        strstr(error->str, "on @user_script:") || strstr(error->str, "on @user_function:");
    return raised && !refuses_all_writes(error) ? PAT__SCRIPT_ERROR : meaning_of(error)->class;
}

bool pat__error_is_final(const redisReply *error) {
    return pat__classify_error(error) < PAT__SCRIPT_ERROR;
}

bool pat__error_is_unrecognized(const redisReply *error) {
    return meaning_of(error)->class == PAT__UNRECOGNIZED;
}

pat__outage pat__outage_of(const redisReply *error, bool command_writes) {
    if (pat__classify_error(error) == PAT__SCRIPT_ERROR)
        return PAT__NO_OUTAGE;
    /* A cluster that is down may still serve reads. One slot that nobody serves is no outage. */
    if (pat__reply_has_code(error, "CLUSTERDOWN") && !strstr(error->str, "not served"))
        return command_writes ? PAT__WRITE_OUTAGE : PAT__FULL_OUTAGE;
    if (pat__reply_has_code(error, "LOADING") || pat__reply_has_code(error, "BUSY") ||
        pat__reply_has_code(error, "MASTERDOWN"))
        return PAT__FULL_OUTAGE;
    const bool is_replica =
        meaning_of(error)->class == PAT__NOT_PRIMARY && pat__reply_has_code(error, "ERR");
    return command_writes && (refuses_all_writes(error) || is_replica) ? PAT__WRITE_OUTAGE
                                                                       : PAT__NO_OUTAGE;
}

pat_status pat__status_of_error(const redisReply *error) {
    return meaning_of(error)->status;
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
