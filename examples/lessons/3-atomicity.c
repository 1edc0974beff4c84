/* Two clients count a request, and each is killed as soon as its first command is answered. */
#include "lesson.h"

#include <hiredis/hiredis.h>
#include <signal.h>

enum { NEVER_EXPIRES = -1 };

static void count_by_hand(void) {
    command("INCR", "by-hand:ada", NULL);
    raise(SIGKILL);
    command("EXPIRE", "by-hand:ada", "60");
}

static void count_by_script(void) {
    /* The longest window, so that it does not end during the lesson. */
    const pat_ratelimit_options options = {.name = "by-script",
                                           .algorithm = PAT_FIXED_WINDOW,
                                           .limit = 100,
                                           .window_ms = PAT_MAX_DURATION_MS};
    run(pat_ratelimit_check(made(pat_ratelimit_new(&options, &err)), pat_cstr("ada"), 1, NULL));
    raise(SIGKILL);
}

/* The TTL of the one key that matches. */
static int64_t ttl_of(const char *pattern) {
    redisReply *keys;
    run(pat_command(PAT_READS, (pat_str[]){pat_cstr("KEYS"), pat_cstr(pattern)}, 2, &keys));
    claim(keys->elements == 1, "the request was counted, in one key");
    const int64_t ttl = command("TTL", keys->element[0]->str, NULL);
    printf("  TTL %s is %" PRId64 "\n", keys->element[0]->str, ttl);
    freeReplyObject(keys);
    return ttl;
}

int main(void) {
    lesson_begin(
        "Lesson 3: a crash between INCR and EXPIRE leaves a key for ever; a script cannot");

    puts("A hand-written limiter sends INCR, and is about to send EXPIRE.");
    claim(await(spawn(count_by_hand)) == -SIGKILL, "it was killed after its first command");
    claim(ttl_of("by-hand:*") == NEVER_EXPIRES,
          "the key never expires: once at the limit, Ada is locked out for good");

    puts("The library sends one script, which counts and sets the expiry.");
    claim(await(spawn(count_by_script)) == -SIGKILL, "it was killed after its first command");
    claim(ttl_of("by-script:*") > 0, "the key expires");

    return lesson_end(
        "The server runs a script only when all of the call has arrived, and then to its\n"
        "end. Whenever the client dies, there is no key or a key with an expiry.");
}
