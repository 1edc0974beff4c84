#include "lesson.h"

#include <hiredis/hiredis.h>
#include <poll.h>
#include <sys/wait.h>
#include <unistd.h>

pat_client *db;
pat_error err;

static _Noreturn void give_up(const char *why) {
    fprintf(stderr, "FAILED: %s\n", why);
    _exit(EXIT_FAILURE);
}

void lesson_begin(const char *title) {
    setvbuf(stdout, NULL, _IOLBF, 0); /* Processes take turns to print, and some are killed. */
    printf("\n%s\n\n", title);
    const pat_client_options server = {.url = getenv("REDIS_URL"), .timeout_ms = 30000};
    if (!server.url)
        give_up("REDIS_URL is not set. `make lessons` starts a private server.");
    db = made(pat_client_new(&server, &err));
    if (command("DBSIZE", NULL, NULL) != 0)
        give_up("the server is not empty. `make lessons` starts a private one.");
}

int lesson_end(const char *moral) {
    printf("\n%s\n", moral);
    pat_client_free(db);
    return EXIT_SUCCESS;
}

void claim(bool holds, const char *statement) {
    if (!holds)
        give_up(statement);
    printf("  checked: %s\n", statement);
}

void run(pat_op op) {
    if (pat_run(db, op, &err) != PAT_OK)
        give_up(err.message);
}

void *made(void *handle) {
    if (!handle)
        give_up(err.message);
    return handle;
}

int64_t command(const char *name, const char *first, const char *second) {
    const pat_str words[] = {pat_cstr(name), pat_cstr(first), pat_cstr(second)};
    redisReply *reply;
    run(pat_command(PAT_WRITES, words, second ? 3 : first ? 2 : 1, &reply));
    const int64_t number = reply->integer;
    freeReplyObject(reply);
    return number;
}

pid_t spawn(void (*work)(void)) {
    const pid_t process = fork();
    if (process < 0)
        give_up("cannot fork");
    if (process == 0) {
        alarm(120); /* It must not linger if the lesson fails. */
        work();
        _exit(EXIT_SUCCESS);
    }
    return process;
}

int await(pid_t process) {
    int status;
    if (waitpid(process, &status, 0) != process)
        give_up("cannot wait for a process");
    return WIFSIGNALED(status) ? -WTERMSIG(status) : WEXITSTATUS(status);
}

void sleep_ms(int ms) {
    poll(NULL, 0, ms);
}
