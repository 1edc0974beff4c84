/* client - runs operations and blocks until they complete.
 *
 * Any number of threads may share one client, and should: their work then shares round trips. A
 * client made before fork() works in both processes. It starts a thread only to resolve a host
 * name, for as long as that takes. */
#ifndef PATTERNS_CLIENT_H
#define PATTERNS_CLIENT_H

#include "core.h"
#include "monitor.h"

PAT_BEGIN_DECLS

/* How to reach the servers. All strings are copied. The URL takes these forms, where rediss is TLS:
 *
 *     redis[s]://[user:password@]host[:port][,host[:port]...][/db][?parameters]
 *     redis[s]+sentinel://[user:password@]host[:port][,host[:port]...]/service[/db][?parameters]
 *     unix://[user:password@]/path[?db=n]
 *     host:port
 *
 * valkey may stand for redis, and quotes may surround it. The parameters are db=n, ssl or tls=true,
 * and ssl_cert_reqs=required or none, which is tls_skip_verify. A cluster is detected from the
 * first form. The tls_ options apply only if the URL asks for TLS. */
typedef struct {
    const char *url;    /* NULL: redis://127.0.0.1:6379 */
    int64_t timeout_ms; /* Per operation, connecting included, its own waiting not. Default 2000. */
    int64_t max_pending;       /* Operations in the backlog. Default 65,536. */
    const char *tls_ca_file;   /* PEM. Default: the system's authorities. */
    const char *tls_cert_file; /* PEM client certificate, with its chain. */
    const char *tls_key_file;  /* PEM, not encrypted. Default: tls_cert_file. */
    const char *username;      /* These two take precedence over the URL's. */
    const char *password;
    const char *sentinel_username; /* The URL's credentials never go to sentinels. */
    const char *sentinel_password;
    const char *tls_server_name; /* The name to send and verify. Default: the host. */
    bool tls_skip_verify;        /* Accepts any certificate, and so any impostor. */
    pat_event_fn *on_event;
    void *event_arg;
    __extension__ union {
        uint64_t reserved[32]; /* Later options take the place of these words. */
        __extension__ struct {
            uint64_t unused_first;
            /* Connections to each server for commands that block and for durable writes. Default
             * 64, or PAT_OFF for no limit. Beyond it, pops and stream reads poll, and other
             * commands queue. */
            int64_t max_dedicated_connections;
            /* What CLIENT LIST calls its connections: printable ASCII without spaces. Default
             * "libpatterns". */
            const char *client_name;
            pat_operation_fn *on_operation;
            void *operation_arg;
            uint64_t unused[27];
        };
    };
} pat_client_options;

typedef struct pat_client pat_client;

/* Makes a client; options may be NULL. It connects when first used, and reads only the TLS files
 * now. Returns NULL with PAT_EINVAL or PAT_ENOMEM. */
pat_client *pat_client_new(const pat_client_options *options, pat_error *err);

/* Closes the connections and frees the client, which no thread may be using. NULL is ignored. */
void pat_client_free(pat_client *client);

/* Performs op, consumes it, and returns its status. */
PAT_MUST_USE pat_status pat_run(pat_client *client, pat_op op, pat_error *err);

/* Performs ops as one pipeline, not a transaction, and nulls each. errs is NULL or has count
 * entries. Returns PAT_EINDOUBT if any operation is in doubt, else PAT_EPARTIAL if only some
 * failed, else the first one's status. */
PAT_MUST_USE pat_status pat_run_all(pat_client *client, pat_op *ops, size_t count, pat_error *errs);

/* Replaces the credentials for servers, though not those for sentinels, and copies both strings. A
 * NULL username keeps the present one, and "" is the default user. Any thread may call it.
 *
 * It does no I/O. Open connections authenticate again before their next command, and those of
 * services at once, which subscribers see as a gap. One that the server refuses goes on as it was,
 * with PAT_EVENT_CREDENTIALS_REFUSED. Returns PAT_OK, PAT_EINVAL or PAT_ENOMEM. */
pat_status pat_client_set_credentials(pat_client *client, const char *username,
                                      const char *password, pat_error *err);

/* Reads the TLS files again, for connections that are opened from now on. If one is not usable, it
 * returns PAT_EINVAL and the client keeps what it had. Without TLS it does nothing. Any thread may
 * call it. */
pat_status pat_client_reload_tls(pat_client *client, pat_error *err);

/* Ends the client's waits, so that a program can shut down: an operation that waits, now or later,
 * fails with PAT_ECANCELED, and functions that run a service on the client return. Work that does
 * not wait, such as releasing a lock, goes on as usual. Safe in a signal handler and on any thread.
 * NULL is ignored. */
void pat_client_interrupt(pat_client *client);

/* Lets the client wait again after pat_client_interrupt(). NULL is ignored. */
void pat_client_resume(pat_client *client);

PAT_END_DECLS
#endif
