/* proxy - stands between clients and one server, and breaks the link on request.
 *
 * It runs on a thread of its own and reads the protocol, so it cannot carry TLS. Any thread may
 * call these functions, and each has taken effect when it returns. */
#ifndef SUPPORT_PROXY_H
#define SUPPORT_PROXY_H

#include "managed.h"
#include "server.h"

#include <patterns/core.h>

typedef struct proxy proxy;

/* Listens on a free port of 127.0.0.1. While target is down, connections are closed at once. */
proxy *proxy_start(const server *target);

/* NULL is ignored. */
void proxy_free(proxy *p);

int proxy_port(const proxy *p);
const char *proxy_url(const proxy *p);

typedef enum {
    DROP_REPLY,    /* The command runs; the connection is closed in place of its reply. */
    DROP_COMMAND,  /* The command never arrives; the connection is closed in place of its reply. */
    HOLD_REPLY,    /* The command runs; its reply and all later ones wait for proxy_release(). */
    REPLACE_REPLY, /* The command runs; the client gets bytes in place of its reply. */
    ANSWER_INSTEAD /* The command never arrives; the client gets bytes. */
} proxy_action;

typedef struct {
    proxy_action action;
    const char *command; /* Its first word, in any case. NULL: any command, the handshake's too. */
    int skip;            /* Lets this many such commands pass first. */
    int times;           /* Then applies to this many. Default 1. */
    pat_str bytes;       /* Borrowed for as long as the proxy lives. */
    bool then_cut;       /* Closes the connection after bytes. */
} proxy_fault;

/* Arms a fault, in place of any earlier one. */
void proxy_inject(proxy *p, proxy_fault fault);

/* Closes every connection. New ones are accepted. */
void proxy_cut(proxy *p);

/* Keeps back all replies, while commands still run; and lets them go. A release also covers a
 * command that has matched HOLD_REPLY and that the server has yet to answer. */
void proxy_hold(proxy *p);
void proxy_release(proxy *p);

/* Keeps replies back for about this long, as a distant server does. 0 ends it. */
void proxy_delay(proxy *p, int64_t delay_ms);

/* Passes replies on a byte at a time. */
void proxy_trickle(proxy *p, bool on);

/* While on, connections stay open and all that they carry is lost. One that lost something is
 * closed when this ends. */
void proxy_blackhole(proxy *p, bool on);

/* The connections that are open now stay open and lose all that they carry, for good, as when a
 * firewall has forgotten them. New ones work. */
void proxy_silence(proxy *p);

/* New connections go to target, as when an address moves. Those that are open stay where they are.
 */
void proxy_retarget(proxy *p, const server *target);

/* From now on it has the limits of a managed service. */
void proxy_manage(proxy *p, tag_policy policy);

/* Totals since the start. */
typedef struct {
    int64_t connections; /* Accepted. */
    int64_t open;        /* Of those, open now. */
    int64_t commands;    /* Whole commands from clients. */
    int64_t bytes;       /* From clients. */
    int64_t faults;      /* Commands that matched an injected fault. */
    int64_t refusals;    /* Commands that broke a limit of proxy_manage(). */
} proxy_counts;

proxy_counts proxy_count(proxy *p);

#endif
