/* The private server that both sides of every comparison use. */
#include "harness.h"

#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { MAX_SCRIPTS = 32 };

static server *target;
static const char *scripts[MAX_SCRIPTS];
static size_t script_count;

/* Other threads may be busy, so this skips exit()'s handlers. The server dies with the process. */
static void abandon_run(const char *message) {
    static atomic_flag abandoned = ATOMIC_FLAG_INIT;
    while (atomic_flag_test_and_set(&abandoned))
        pause(); /* Another thread is already ending the run. */
    (void)fprintf(stderr, "bench: %s\n", message);
    remove_tree(target->dir);
    _exit(EXIT_FAILURE);
}

void bench_server_start(const server_options *options) {
    target = server_start(options);
    fatal_hook = abandon_run;
}

void bench_server_stop(void) {
    fatal_hook = NULL;
    server_free(target);
    target = NULL;
}

const server *bench_server(void) {
    return target;
}

void bench_flush(void) {
    server_do(target, "FLUSHALL SYNC");
}

const char *bench_script(const char *source) {
    size_t at = 0;
    while (at < script_count && scripts[at] != source)
        at++;
    if (at == MAX_SCRIPTS)
        fatal("a group may load %d scripts", MAX_SCRIPTS);
    if (at == script_count)
        scripts[script_count++] = source;
    return server_text(target, "SCRIPT LOAD %s", source);
}

void bench_reload_scripts(void) {
    server_do(target, "SCRIPT FLUSH SYNC");
    for (size_t i = 0; i < script_count; i++)
        server_do(target, "SCRIPT LOAD %s", scripts[i]);
}

void bench_forget_scripts(void) {
    script_count = 0;
}

pat_client_options bench_client_options(void) {
    return (pat_client_options){.url = target->url, .timeout_ms = PATIENCE_MS};
}

redisContext *bench_connect(void) {
    redisContext *context = redisConnect(target->host, target->port);
    redisReply *reply = context && !context->err ? redisCommand(context, "PING") : NULL;
    if (!reply)
        fatal("cannot connect to %s: %s", target->address, context ? context->errstr : "no memory");
    reply_discard(reply);
    return context;
}

const char *bench_info(const server *source, const char *section, const char *field) {
    const char *label = text("\n%s:", field);
    const char *line = strstr(server_text(source, "INFO %s", section), label);
    if (!line)
        fatal("INFO %s has no %s", section, field);
    const char *value = line + strlen(label);
    return text("%.*s", (int)strcspn(value, "\r\n"), value);
}
