#include "proxy_link.h"

#include <errno.h>
#include <stdlib.h>
#include <strings.h>
#include <sys/socket.h>
#include <unistd.h>

typedef struct {
    char *data;
    size_t start, end, capacity;
} byte_queue;

typedef struct {
    int fd;
    byte_queue in, out;
} link_end;

/* A fault that waits for the reply to the command that it matched. */
typedef struct pending_fault {
    struct pending_fault *next;
    int64_t command;
    int64_t releases; /* rules->releases when it matched. A later release also frees its reply. */
    proxy_fault fault;
} pending_fault;

struct proxy_link {
    link_end client, server;
    int64_t commands, replies;
    pending_fault *pending_faults;
    int64_t due_ms;   /* When client.out may leave. */
    bool closing;     /* Ends once client.out has left. */
    bool swallowed;   /* Lost bytes to the black hole. */
    int64_t silences; /* rules->silences when it was opened. It is silent once they differ. */
    managed_session session;
};

static pat_str queued(const byte_queue *q) {
    return (pat_str){q->data ? q->data + q->start : "", q->end - q->start};
}

static void enqueue(byte_queue *q, pat_str bytes) {
    if (bytes.len == 0)
        return;
    if (q->end + bytes.len > q->capacity) {
        pat_str kept = queued(q);
        size_t capacity = 2 * (kept.len + bytes.len);
        char *data = memcpy(allocate(capacity), kept.ptr, kept.len);
        free(q->data);
        *q = (byte_queue){.data = data, .end = kept.len, .capacity = capacity};
    }
    memcpy(q->data + q->end, bytes.ptr, bytes.len);
    q->end += bytes.len;
}

/* Takes one whole RESP2 value off q. Its length is 0 if it has not all arrived. */
static pat_str take_value(byte_queue *q) {
    pat_str all = queued(q);
    size_t at = 0;
    for (long missing = 1; missing > 0; missing--) {
        const char *line = all.ptr + at;
        const char *newline = memchr(line, '\n', all.len - at);
        if (!newline)
            return (pat_str){0};
        at = (size_t)(newline + 1 - all.ptr);
        long size = *line == '*' || *line == '$' ? strtol(line + 1, NULL, 10) : -1;
        if (size >= 0 && *line == '*')
            missing += size;
        else if (size >= 0)
            at += (size_t)size + 2;
        if (at > all.len)
            return (pat_str){0};
    }
    q->start += at;
    return (pat_str){all.ptr, at};
}

static bool is_named(pat_str command, const char *name) {
    const char *header = memchr(command.ptr, '$', command.len);
    char *line_end = NULL;
    return header && strtoul(header + 1, &line_end, 10) == strlen(name) &&
           strncasecmp(line_end + 2, name, strlen(name)) == 0;
}

static bool matches_fault(proxy_fault *fault, pat_str command) {
    if (fault->times == 0 || (fault->command && !is_named(command, fault->command)))
        return false;
    if (fault->skip > 0) {
        fault->skip--;
        return false;
    }
    fault->times--;
    return true;
}

static void pass_command(proxy_link *link, proxy_rules *rules, pat_str command) {
    rules->counts.commands++;
    if (matches_fault(&rules->fault, command)) {
        rules->counts.faults++;
        pending_fault **last = &link->pending_faults;
        while (*last)
            last = &(*last)->next;
        *last = allocate(sizeof **last);
        **last = (pending_fault){
            .command = link->commands, .releases = rules->releases, .fault = rules->fault};
        /* A stand-in keeps the place of the command among the replies. */
        if (rules->fault.action == DROP_COMMAND || rules->fault.action == ANSWER_INSTEAD)
            command = pat_cstr("*2\r\n$4\r\nECHO\r\n$0\r\n\r\n");
    }
    const pat_str refusal =
        rules->managed ? managed_refusal(&link->session, rules->tags, command) : (pat_str){0};
    if (refusal.len > 0) {
        rules->counts.refusals++;
        command = refusal;
    }
    link->commands++;
    enqueue(&link->server.out, command);
}

/* Returns what the client gets for reply. */
static pat_str apply_fault(proxy_link *link, proxy_rules *rules, pat_str reply) {
    pending_fault *first = link->pending_faults;
    proxy_fault fault = first->fault;
    const bool released = first->releases != rules->releases;
    link->pending_faults = first->next;
    free(first);
    if (fault.action == HOLD_REPLY) {
        rules->holding |= !released;
        return reply;
    }
    link->closing = fault.then_cut || fault.action == DROP_REPLY || fault.action == DROP_COMMAND;
    return fault.bytes;
}

static void pass_reply(proxy_link *link, proxy_rules *rules, pat_str reply) {
    if (rules->managed)
        reply = managed_reply(reply);
    if (link->pending_faults && link->pending_faults->command == link->replies)
        reply = apply_fault(link, rules, reply);
    if (link->replies < link->commands) /* A published message answers no command. */
        link->replies++;
    if (queued(&link->client.out).len == 0)
        link->due_ms = now_ms() + rules->delay_ms;
    enqueue(&link->client.out, reply);
}

/* Returns how many bytes arrived, or -1 if the peer is gone. */
static ssize_t receive(proxy_link *link, const proxy_rules *rules, link_end *end) {
    char chunk[65536];
    ssize_t got = recv(end->fd, chunk, sizeof chunk, MSG_DONTWAIT);
    if (got <= 0)
        return got < 0 && errno == EAGAIN ? 0 : -1;
    if (rules->blackhole)
        link->swallowed = true;
    else
        enqueue(&end->in, (pat_str){chunk, (size_t)got});
    return got;
}

static void transmit(link_end *end, size_t most) {
    pat_str bytes = queued(&end->out);
    if (bytes.len == 0)
        return;
    ssize_t sent =
        send(end->fd, bytes.ptr, bytes.len < most ? bytes.len : most, MSG_DONTWAIT | MSG_NOSIGNAL);
    if (sent > 0)
        end->out.start += (size_t)sent;
}

static bool may_reply(const proxy_link *link, const proxy_rules *rules) {
    return !rules->holding && !rules->blackhole && now_ms() >= link->due_ms;
}

/* Discards what arrives. Returns false once the client is gone, which is never told if the server
 * is. */
static bool pump_silenced(proxy_link *link) {
    char chunk[65536];
    if (!link->closing && recv(link->server.fd, chunk, sizeof chunk, MSG_DONTWAIT) == 0)
        link->closing = true;
    link->client.out.start = link->client.out.end;
    link->server.out.start = link->server.out.end;
    const ssize_t got = recv(link->client.fd, chunk, sizeof chunk, MSG_DONTWAIT);
    return got > 0 || (got < 0 && errno == EAGAIN);
}

bool link_pump(proxy_link *link, proxy_rules *rules) {
    if (link->silences != rules->silences)
        return pump_silenced(link);
    if (link->swallowed && !rules->blackhole)
        return false;
    ssize_t got = receive(link, rules, &link->client);
    if (got < 0)
        return false;
    rules->counts.bytes += got;

    pat_str value;
    while (!link->closing && (value = take_value(&link->client.in)).len > 0)
        pass_command(link, rules, value);
    transmit(&link->server, SIZE_MAX);

    if (!link->closing && receive(link, rules, &link->server) < 0)
        link->closing = true;
    while (!link->closing && (value = take_value(&link->server.in)).len > 0) {
        if (may_reply(link, rules) && link->pending_faults && !rules->trickling)
            transmit(&link->client, SIZE_MAX); /* What precedes a held reply is not held. */
        pass_reply(link, rules, value);
    }
    if (may_reply(link, rules))
        transmit(&link->client, rules->trickling ? 1 : SIZE_MAX);
    return !link->closing || queued(&link->client.out).len > 0;
}

static struct pollfd watch(int fd, bool writing) {
    return (struct pollfd){.fd = fd, .events = writing ? POLLIN | POLLOUT : POLLIN};
}

bool link_watch(const proxy_link *link, const proxy_rules *rules, struct pollfd fds[2]) {
    bool has_replies = queued(&link->client.out).len > 0;
    fds[0] = watch(link->client.fd, has_replies && may_reply(link, rules));
    fds[1] = watch(link->closing ? -1 : link->server.fd, queued(&link->server.out).len > 0);
    return has_replies && !rules->holding;
}

proxy_link *link_new(int client_fd, int server_fd, const proxy_rules *rules) {
    proxy_link *link = allocate(sizeof *link);
    link->silences = rules->silences;
    link->client.fd = client_fd;
    link->server.fd = server_fd;
    return link;
}

static void close_end(link_end *end) {
    shutdown(end->fd, SHUT_RDWR); /* A forked child may hold a copy of the descriptor. */
    close(end->fd);
    free(end->in.data);
    free(end->out.data);
}

void link_free(proxy_link *link) {
    close_end(&link->client);
    close_end(&link->server);
    while (link->pending_faults) {
        pending_fault *first = link->pending_faults;
        link->pending_faults = first->next;
        free(first);
    }
    free(link);
}
