/* server - a private Redis process, with a port and a directory of its own.
 *
 * The program is $REDIS_SERVER, or redis-server. It dies with the thread that started it.
 * Needs base.c and hiredis, not Check. */
#ifndef SUPPORT_SERVER_H
#define SUPPORT_SERVER_H

#include "base.h"

#include <hiredis.h>
#include <sys/types.h>

/* A TCP port that nobody else is given, even while nothing listens on it. Connections to it are
 * refused until a server binds it. Close holder to give it up. */
typedef struct {
    int number;
    int holder;
} reserved_port;

reserved_port port_reserve(void);

/* Whether this machine has ::1. */
bool ipv6_available(void);

typedef struct {
    const char *config;   /* More lines for the configuration file; they override the defaults. */
    const char *password; /* The default user's. */
    bool ipv6;            /* Listens on ::1 instead of 127.0.0.1. */
    bool tls;             /* The port speaks TLS; config must name the certificates. */
    bool sentinel;        /* Runs as a sentinel; config must name what it monitors. */
    const char *const *wrapper; /* A command that runs the server, such as valgrind and its options.
                                   It ends with NULL, and is borrowed until server_free(). */
} server_options;

/* Read-only for its users. The strings last until the process ends. */
typedef struct {
    const char *host;        /* 127.0.0.1 or ::1 */
    int port;                /* Kept across restarts. */
    const char *address;     /* host:port, with brackets for IPv6 */
    const char *url;         /* redis[s]://address, without credentials */
    const char *socket_path; /* Every server also listens here. */
    const char *dir;
    const char *password;
    pid_t pid; /* 0 while it is down. */
    bool paused;
    bool sentinel;
    int port_holder;
    const char *const *wrapper;
} server;

/* Starts a server that saves nothing, and waits until it answers. options may be NULL. */
server *server_start(const server_options *options);

/* Kills the server, if it runs, and removes its directory. NULL is ignored. */
void server_free(server *s);

/* Each of these returns once it has taken effect. */
void server_stop(server *s);    /* An orderly shutdown. */
void server_kill(server *s);    /* A crash. */
void server_restart(server *s); /* Stops it if it runs; starts it on the same port and files. */
void server_pause(server *s);   /* Frozen: connections are accepted, and nothing is answered. */
void server_resume(server *s);

/* Whether it is neither down nor paused. */
bool server_is_answering(const server *s);

/* Opens a blocking, authenticated connection over the unix socket. Free it with redisFree(). */
redisContext *server_connect(const server *s);

/* The calls below take hiredis's formats (%s, %b, %d, %lld), where each %s is one argument whatever
 * it holds. They use a new connection each, so any thread or forked child may make them. */

/* Returns the reply, an error reply too. Free it with freeReplyObject(). */
redisReply *server_command(const server *s, const char *format, ...);
redisReply *server_vcommand(const server *s, const char *format, va_list args);

/* For these an error reply is fatal. */
void server_do(const server *s, const char *format, ...);
int64_t server_integer(const server *s, const char *format, ...);
const char *server_text(const server *s, const char *format, ...);
int64_t server_subscribers(const server *s, const char *channel, bool sharded);

/* Each consumes a reply, and an error reply is fatal. */
void reply_discard(redisReply *reply);
int64_t reply_to_integer(redisReply *reply);  /* An integer, or a string of digits. Nil is 0. */
const char *reply_to_text(redisReply *reply); /* Lasts as text() does. NULL for nil and arrays. */

/* Makes the server refuse whatever needs more memory, or accept it again. */
void server_set_full(const server *s, bool full);

/* A numeric field of INFO, such as "connected_clients"; 0 if there is none. */
int64_t server_info(const server *s, const char *field);

/* How often a command ran, inside scripts too, by its lower-case name: "evalsha", "script|load". */
int64_t server_calls(const server *s, const char *command);

#endif
