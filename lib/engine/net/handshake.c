/* AUTH, HELLO and SELECT. No work is sent before they are answered: a stopped server still accepts
 * connections, and whatever it was sent would be in doubt. HELLO gives the version, mode and role
 * even to users who may not run INFO. */
#include "engine/net/connection.h"

#include "core/number.h"
#include "engine/runners/engine.h"

enum { OLDEST_MAJOR_VERSION = 7 };
typedef enum { AUTH, HELLO, SELECT, GREETED } greeting;

static const pat__credentials *credentials_of(const pat__connection *connection) {
    const pat__config *const config = connection->engine->config;
    return connection->to_sentinel ? &config->sentinel : &config->server;
}

static bool selects(const pat__connection *connection) {
    return !connection->to_sentinel && connection->engine->config->url.db != 0;
}

void pat__handshake_begin(pat__connection *connection) {
    const pat__credentials *const credentials = credentials_of(connection);
    pat__digits db;
    connection->state = PAT__HANDSHAKE;
    if (credentials->username.len > 0)
        pat__connection_send(
            connection, PAT__PARTS(PAT__LIT("AUTH"), credentials->username, credentials->password));
    else if (credentials->password.len > 0)
        pat__connection_send(connection, PAT__PARTS(PAT__LIT("AUTH"), credentials->password));
    else
        connection->handshake_replies = HELLO;
    pat__connection_send(connection, PAT__PARTS(PAT__LIT("HELLO"), PAT__LIT("2")));
    if (selects(connection))
        pat__connection_send(connection,
                             PAT__PARTS(PAT__LIT("SELECT"),
                                        pat__format_int(&db, connection->engine->config->url.db)));
    pat__connection_flush(connection);
}

/* An answer to AUTH is never quoted: one that does not know the command repeats its arguments. */
static bool judge_error(const pat__connection *connection, greeting step, const redisReply *error,
                        pat_error *err) {
    const char *const options = connection->to_sentinel ? "sentinel_username and sentinel_password"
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
        return pat__error(
            err, PAT_ESERVER,
            "the server does not know HELLO; Redis 7.0 or later, or Valkey, is needed");
    pat__describe_server_error(error, err);
    return step == SELECT ? pat__error(err, err->status,
                                       "the URL's database cannot be selected: %s", error->str)
                          : false;
}

static pat_str field(const redisReply *hello, const char *name) {
    const redisReply *const value = pat__reply_find(hello, name);
    pat_str text = PAT__LIT("");
    if (value)
        pat__reply_text(value, &text);
    return text;
}

static bool read_hello(pat__connection *connection, const redisReply *hello, pat_error *err) {
    const pat_str version = field(hello, "version"), mode = field(hello, "mode");
    const redisReply *const id = pat__reply_find(hello, "id");
    pat_str rest = version;
    int64_t major;
    if (!pat__parse_int(pat__split(&rest, '.'), &major))
        return pat__error(err, PAT_EPROTOCOL, "the answer to HELLO is not a Redis server's");
    if (major < OLDEST_MAJOR_VERSION)
        return pat__error(err, PAT_ESERVER,
                          "the server is version %.*s; Redis 7.0 or later, or Valkey, is needed",
                          PAT__SHOW(version));
    if (pat__equal(mode, PAT__LIT("sentinel")) != connection->to_sentinel)
        return pat__error(err, PAT_ESERVER, "this is %s",
                          connection->to_sentinel
                              ? "not a sentinel; list the sentinels' addresses, or use redis://"
                              : "a sentinel; use redis+sentinel://host:port/service");
    connection->in_cluster = pat__equal(mode, PAT__LIT("cluster"));
    connection->is_primary = !pat__equal(field(hello, "role"), PAT__LIT("replica"));
    if (id)
        pat__reply_int(id, &connection->client_id);
    return true;
}

void pat__handshake_on_reply(pat__connection *connection, const redisReply *reply) {
    const greeting step = (greeting)connection->handshake_replies++;
    pat_error why;
    bool accepted;
    if (pat__reply_is_error(reply))
        accepted = judge_error(connection, step, reply, &why);
    else if (step == HELLO)
        accepted = read_hello(connection, reply, &why);
    else
        accepted =
            reply->type == REDIS_REPLY_STATUS ||
            pat__error(&why, PAT_EPROTOCOL, "the answer to the handshake is not a Redis server's");

    if (!accepted) {
        pat__connection_fail(connection, why.status, "%s", why.message);
    } else if (connection->handshake_replies == (selects(connection) ? GREETED : SELECT)) {
        connection->state = PAT__READY;
        connection->was_ready = true;
        pat__timer_stop(&connection->timer);
        connection->events->ready(connection->owner);
    }
}
