#include "server.h"

#include <errno.h>
#include <fcntl.h>
#include <netinet/in.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MAX_WRAPPER_WORDS = 16 };

/* Returns a socket that is bound to any free port of host, or -1. */
static int bind_ipv6(struct in6_addr host) {
    struct sockaddr_in6 address = {.sin6_family = AF_INET6, .sin6_addr = host};
    int fd = socket(AF_INET6, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (fd >= 0 && bind(fd, (struct sockaddr *)&address, sizeof address) != 0) {
        close(fd);
        return -1;
    }
    return fd;
}

bool ipv6_available(void) {
    int fd = bind_ipv6(in6addr_loopback);
    return fd >= 0 && close(fd) == 0;
}

/* A bound socket that never listens keeps the kernel from handing its port out, while SO_REUSEADDR
 * lets a server that asks for that very port have it. The IPv6 wildcard covers both families. */
reserved_port port_reserve(void) {
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    int fd = bind_ipv6(in6addr_any);
    if (fd < 0) {
        fd = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
        if (fd < 0 || bind(fd, (struct sockaddr *)&address, sizeof address) != 0)
            fatal("cannot reserve a port: %s", strerror(errno));
    }
    const int on = 1;
    socklen_t size = sizeof address; /* Both families keep the port in the same place. */
    if (setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on) != 0 ||
        getsockname(fd, (struct sockaddr *)&address, &size) != 0)
        fatal("cannot reserve a port: %s", strerror(errno));
    return (reserved_port){.number = ntohs(address.sin_port), .holder = fd};
}

static void write_config(const server *s, const server_options *options) {
    FILE *file = fopen(text("%s/conf", s->dir), "we");
    if (!file)
        fatal("cannot write in %s: %s", s->dir, strerror(errno));
    (void)fprintf(file, "bind %s\n%s %d\nunixsocket \"%s\"\ndir \"%s\"\n", s->host,
                  options->tls ? "port 0\ntls-port" : "port", s->port, s->socket_path, s->dir);
    if (!options->sentinel) /* A high hz makes shutdowns, expiries and timeouts prompt. */
        (void)fputs("save \"\"\nhz 100\nenable-debug-command local\n", file);
    if (options->password)
        (void)fprintf(file, "requirepass \"%s\"\n", options->password);
    (void)fprintf(file, "%s\n", options->config ? options->config : "");
    if (fclose(file) != 0)
        fatal("cannot write in %s: %s", s->dir, strerror(errno));
}

static const char *program(void) {
    const char *name = getenv("REDIS_SERVER");
    return name && *name ? name : "redis-server";
}

static pid_t spawn(const server *s) {
    const char *words[MAX_WRAPPER_WORDS + 4] = {0};
    size_t count = 0;
    for (; s->wrapper && s->wrapper[count]; count++) {
        if (count == MAX_WRAPPER_WORDS)
            fatal("a server's wrapper may have %d words", MAX_WRAPPER_WORDS);
        words[count] = s->wrapper[count];
    }
    words[count++] = program();
    words[count++] = text("%s/conf", s->dir);
    words[count] = s->sentinel ? "--sentinel" : NULL;
    char *argv[COUNT_OF(words)]; /* execvp() lacks the const, but changes nothing. */
    memcpy(argv, words, sizeof argv);

    const char *name = words[0];
    int log = open(text("%s/log", s->dir), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
    pid_t parent = getpid();
    pid_t pid = log < 0 ? -1 : fork();
    if (pid < 0)
        fatal("cannot start %s: %s", name, strerror(errno));
    if (pid == 0) {
        if (prctl(PR_SET_PDEATHSIG, SIGKILL) == 0 && getppid() == parent &&
            dup2(log, STDOUT_FILENO) >= 0 && dup2(log, STDERR_FILENO) >= 0)
            execvp(name, argv);
        perror(name);
        _exit(127);
    }
    close(log);
    return pid;
}

static _Noreturn void fail_with_log(const server *s) {
    char tail[1024] = "";
    FILE *log = fopen(text("%s/log", s->dir), "re");
    if (log) {
        (void)fseek(log, 1 - (long)sizeof tail, SEEK_END);
        tail[fread(tail, 1, sizeof tail - 1, log)] = '\0';
        (void)fclose(log);
    }
    fatal("%s did not start (REDIS_SERVER names the program):\n%s", program(), tail);
}

/* Returns NULL if the server does not take the connection. */
static redisContext *try_connect(const server *s) {
    const struct timeval timeout = {.tv_sec = PATIENCE_MS / 1000};
    redisContext *context = redisConnectUnix(s->socket_path);
    if (context && !context->err && redisSetTimeout(context, timeout) == REDIS_OK) {
        if (s->password)
            freeReplyObject(redisCommand(context, "AUTH %s", s->password));
        if (!context->err)
            return context;
    }
    redisFree(context);
    return NULL;
}

static bool is_ready(const server *s) {
    if (waitpid(s->pid, NULL, WNOHANG) == s->pid)
        fail_with_log(s);
    redisContext *context = try_connect(s);
    redisReply *reply = context ? redisCommand(context, "PING") : NULL;
    bool ready = reply && strncmp(reply->str, "LOADING", 7) != 0;
    freeReplyObject(reply);
    redisFree(context);
    return ready;
}

server *server_start(const server_options *options) {
    const server_options defaults = {0};
    if (!options)
        options = &defaults;
    reserved_port port = port_reserve();
    server *s = allocate(sizeof *s);
    s->host = options->ipv6 ? "::1" : "127.0.0.1";
    s->port = port.number;
    s->port_holder = port.holder;
    s->address = text(options->ipv6 ? "[%s]:%d" : "%s:%d", s->host, s->port);
    s->url = text("%s://%s", options->tls ? "rediss" : "redis", s->address);
    s->dir = temp_dir();
    s->socket_path = text("%s/sock", s->dir);
    s->password = options->password ? text("%s", options->password) : NULL;
    s->sentinel = options->sentinel;
    s->wrapper = options->wrapper;
    write_config(s, options);
    server_restart(s);
    return s;
}

static void send_signal(const server *s, int number) {
    if (s->pid <= 0 || kill(s->pid, number) != 0)
        fatal("the server at %s is not running", s->address);
}

static void await_change(const server *s, int flags) {
    while (waitpid(s->pid, NULL, flags) < 0)
        if (errno != EINTR)
            fatal("only the process that started %s can stop or pause it", s->address);
}

static void end_with(server *s, int number) {
    if (s->pid == 0)
        return;
    send_signal(s, SIGCONT);
    send_signal(s, number);
    await_change(s, 0);
    s->pid = 0;
    s->paused = false;
}

void server_stop(server *s) {
    end_with(s, SIGTERM);
}

void server_kill(server *s) {
    end_with(s, SIGKILL);
}

void server_restart(server *s) {
    server_stop(s);
    s->pid = spawn(s);
    WAIT_UNTIL(is_ready(s));
}

void server_pause(server *s) {
    send_signal(s, SIGSTOP);
    await_change(s, WUNTRACED);
    s->paused = true;
}

void server_resume(server *s) {
    send_signal(s, SIGCONT);
    s->paused = false;
}

bool server_is_answering(const server *s) {
    return s->pid != 0 && !s->paused;
}

void server_free(server *s) {
    if (!s)
        return;
    server_kill(s);
    close(s->port_holder);
    remove_tree(s->dir);
    free(s);
}

redisContext *server_connect(const server *s) {
    redisContext *context = try_connect(s);
    if (!context)
        fatal("cannot connect to the server at %s", s->address);
    return context;
}

redisReply *server_vcommand(const server *s, const char *format, va_list args) {
    redisContext *context = server_connect(s);
    redisReply *reply = redisvCommand(context, format, args);
    if (!reply)
        fatal("%s on %s: %s", format, s->address, context->errstr);
    redisFree(context);
    return reply;
}

redisReply *server_command(const server *s, const char *format, ...) {
    WITH_ARGS(format, redisReply *reply = server_vcommand(s, format, args));
    return reply;
}

void server_do(const server *s, const char *format, ...) {
    WITH_ARGS(format, reply_discard(server_vcommand(s, format, args)));
}

int64_t server_integer(const server *s, const char *format, ...) {
    WITH_ARGS(format, redisReply *reply = server_vcommand(s, format, args));
    return reply_to_integer(reply);
}

const char *server_text(const server *s, const char *format, ...) {
    WITH_ARGS(format, redisReply *reply = server_vcommand(s, format, args));
    return reply_to_text(reply);
}

int64_t server_subscribers(const server *s, const char *channel, bool sharded) {
    redisReply *const reply =
        server_command(s, "PUBSUB %s %s", sharded ? "SHARDNUMSUB" : "NUMSUB", channel);
    if (reply->type != REDIS_REPLY_ARRAY)
        fatal("%s did not count its subscribers", s->address);
    const int64_t count = reply->element[1]->integer;
    freeReplyObject(reply);
    return count;
}

void reply_discard(redisReply *reply) {
    if (reply->type == REDIS_REPLY_ERROR)
        fatal("the server refused a test's own command: %s", reply->str);
    freeReplyObject(reply);
}

int64_t reply_to_integer(redisReply *reply) {
    int64_t value = reply->str ? strtoll(reply->str, NULL, 10) : reply->integer;
    reply_discard(reply);
    return value;
}

const char *reply_to_text(redisReply *reply) {
    const char *value = reply->str ? text("%s", reply->str) : NULL;
    reply_discard(reply);
    return value;
}

void server_set_full(const server *s, bool full) {
    server_do(s, "CONFIG SET maxmemory-policy noeviction maxmemory %d", full ? 1 : 0);
}

static int64_t info_after(const server *s, const char *label) {
    redisReply *reply = server_command(s, "INFO everything");
    const char *at = strstr(reply->str, label);
    int64_t value = at ? strtoll(at + strlen(label), NULL, 10) : 0;
    reply_discard(reply);
    return value;
}

int64_t server_info(const server *s, const char *field) {
    return info_after(s, text("\n%s:", field));
}

int64_t server_calls(const server *s, const char *command) {
    return info_after(s, text("\ncmdstat_%s:calls=", command));
}
