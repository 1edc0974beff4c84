#include "engine/net/handshake.h"

#include "core/error.h"
#include "core/number.h"
#include "core/wire.h"
#include "engine/net/check_server.lua.h"

enum { OLDEST_MAJOR_VERSION = 7 };
typedef enum { AUTH = 1, HELLO = 2, SELECT = 4, CHECK = 8 } handshake_step;

static bool write_step(pat__handshake *handshake, handshake_step step, pat__buffer *out,
                       const pat_str *words, size_t count) {
    handshake->pending |= step;
    return pat__write_words(out, words, count);
}

bool pat__handshake_write(pat__handshake *handshake, const pat__config *config,
                          const pat__credentials *user, pat__buffer *out) {
    const bool to_sentinel = handshake->peer == PAT__TO_SENTINEL;
    pat__digits db;
    pat_str auth[3];
    bool written = true;
    handshake->needs_primary = config->url.sentinel && !to_sentinel;
    if (user->username.len > 0 || user->password.len > 0)
        written = write_step(handshake, AUTH, out, auth, pat__auth_command(user, auth));
    written &= write_step(handshake, HELLO, out, PAT__PARTS(PAT__LIT("HELLO"), PAT__LIT("2")));
    if (!to_sentinel && config->url.db != 0)
        written &= write_step(handshake, SELECT, out,
                              PAT__PARTS(PAT__LIT("SELECT"), pat__format_int(&db, config->url.db)));
    if (handshake->peer == PAT__TO_CHECKED_SERVER)
        written &=
            write_step(handshake, CHECK, out,
                       PAT__PARTS(PAT__LIT("EVAL_RO"), check_server_lua.source, PAT__LIT("0")));
    return written;
}

static bool write_setinfo(pat__buffer *out, pat_str attribute, pat_str value) {
    return pat__write_words(out,
                            PAT__PARTS(PAT__LIT("CLIENT"), PAT__LIT("SETINFO"), attribute, value));
}

unsigned pat__write_client_info(const pat__handshake *handshake, const pat__config *config,
                                pat__buffer *out) {
    unsigned count = pat__write_words(
        out, PAT__PARTS(PAT__LIT("CLIENT"), PAT__LIT("SETNAME"), pat_cstr(config->client_name)));
    if (handshake->server.has_setinfo) {
        count += write_setinfo(out, PAT__LIT("LIB-NAME"), PAT__LIT(PAT__LIBRARY_NAME));
        count += write_setinfo(out, PAT__LIT("LIB-VER"), PAT__LIT(PAT_VERSION));
    }
    return count;
}

/* An error from AUTH is never quoted: a server repeats the arguments of an unknown command. */
static bool describe_error(pat__peer_kind peer, handshake_step step, const redisReply *error,
                           pat_error *err) {
    const char *const options = peer == PAT__TO_SENTINEL ? "sentinel_username and sentinel_password"
                                                         : "the URL or the options";
    if (strstr(error->str, "max number of clients"))
        return pat__error(err, PAT_EUNAVAILABLE, "the server has reached its maxclients");
    if (pat__classify_error(error) == PAT__TEMPORARY)
        return pat__error(err, PAT_EUNAVAILABLE, "the server is loading or busy");
    if (pat__reply_has_code(error, "DENIED"))
        return pat__error(err, PAT_EAUTH, "the server is in protected mode; give it a password");
    if (step == AUTH && pat__reply_has_code(error, "WRONGPASS"))
        return pat__error(err, PAT_EAUTH,
                          "wrong user name or password, or the user is disabled; check %s",
                          options);
    if (step == AUTH)
        return pat__error(err, PAT_EAUTH,
                          "the password was refused, as it is when the server has none; check %s",
                          options);
    if (pat__reply_has_code(error, "NOAUTH"))
        return pat__error(err, PAT_EAUTH, "the server needs a password; give it in %s", options);
    if (step == HELLO && pat__reply_has_code(error, "ERR"))
        return pat__error(err, PAT_ESERVER,
                          "the server or its proxy does not know HELLO; Redis 7.0 or later, or "
                          "Valkey, is needed");
    pat__describe_server_error(error, err);
    return step == SELECT ? pat__error(err, err->status,
                                       "the URL's database cannot be selected: %s", error->str)
                          : false;
}

void pat__describe_auth_error(const redisReply *error, pat_error *err) {
    if (error && !pat__reply_has_code(error, "WRONGPASS"))
        describe_error(PAT__TO_SERVER, AUTH, error, err);
    else
        pat__error(err, PAT_EAUTH,
                   "the new user name or password is wrong, or the user is disabled");
}

static pat_str field(const redisReply *hello, const char *name) {
    const redisReply *const value = pat__reply_find(hello, name);
    pat_str text = PAT__LIT("");
    if (value)
        pat__reply_text(value, &text);
    return text;
}

bool pat__hello_says_replica(const redisReply *hello) {
    return pat__equal(field(hello, "role"), PAT__LIT("replica"));
}

static bool read_hello(pat__handshake *handshake, const redisReply *hello, pat_error *err) {
    const pat_str version = field(hello, "version"), mode = field(hello, "mode");
    const redisReply *const id = pat__reply_find(hello, "id");
    const bool to_sentinel = handshake->peer == PAT__TO_SENTINEL;
    pat_str rest = version;
    int64_t major, minor = 0;
    if (!pat__parse_int(pat__split(&rest, '.'), &major))
        return pat__error(err, PAT_EPROTOCOL, "the answer to HELLO is not a Redis server's");
    if (major < OLDEST_MAJOR_VERSION)
        return pat__error(err, PAT_ESERVER,
                          "the server is version %.*s; Redis 7.0 or later, or Valkey, is needed",
                          PAT__SHOW(version));
    if (pat__equal(mode, PAT__LIT("sentinel")) != to_sentinel)
        return pat__error(err, PAT_ESERVER, "this is %s",
                          to_sentinel
                              ? "not a sentinel; list the sentinels' addresses, or use redis://"
                              : "a sentinel; use redis+sentinel://host:port/service");
    pat__parse_int(pat__split(&rest, '.'), &minor);
    handshake->server.has_setinfo = major > 7 || minor >= 2;
    handshake->server.in_cluster = pat__equal(mode, PAT__LIT("cluster"));
    handshake->server.is_primary = !pat__hello_says_replica(hello);
    if (handshake->needs_primary && !handshake->server.is_primary)
        return pat__error(err, PAT_EUNAVAILABLE,
                          "the sentinels name it as the primary, but it is a replica");
    if (id)
        pat__reply_int(id, &handshake->server.client_id);
    return true;
}

/* Reads the reply of check_server.lua. After any other error, such as a missing permission, the
 * server is assumed to be usable. */
static bool read_check(const redisReply *reply, pat_error *err) {
    int64_t long_size;
    if (pat__reply_int(reply, &long_size) && long_size < 8)
        return pat__error(err, PAT_ESERVER,
                          "the server is a 32-bit build, where scripts cut times and counts short; "
                          "use a 64-bit build");
    if (pat__reply_is_error(reply) && strstr(reply->str, "near '#'"))
        return pat__error(err, PAT_ESERVER,
                          "the server does not accept scripts that begin with #!lua; Redis 7.0 or "
                          "later, or Valkey, is needed");
    return true;
}

bool pat__handshake_read(pat__handshake *handshake, const redisReply *reply, pat_error *err) {
    const handshake_step step = (handshake_step)(handshake->pending & -handshake->pending);
    handshake->pending &= ~(unsigned)step;
    if (step == CHECK)
        return read_check(reply, err);
    if (pat__reply_is_error(reply))
        return describe_error(handshake->peer, step, reply, err);
    if (step == HELLO)
        return read_hello(handshake, reply, err);
    return reply->type == REDIS_REPLY_STATUS ||
           pat__error(err, PAT_EPROTOCOL, "the answer to the handshake is not a Redis server's");
}
