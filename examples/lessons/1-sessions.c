/* Two sessions start together. The one that is used outlives the other, until it logs out. */
#include "lesson.h"

enum { IDLE_MS = 2000, VISIT_EVERY_MS = 400 };

/* How long the session has left; 0 if it has ended. A touch counts as use, and a peek does not. */
static int64_t ms_left(const pat_sessions *store, pat_str id, bool use) {
    pat_session session;
    run(use ? pat_session_touch(store, id, &session) : pat_session_peek(store, id, &session));
    const int64_t left = session.found ? session.ttl_ms : 0;
    pat_session_clear(&session);
    return left;
}

int main(void) {
    lesson_begin("Lesson 1: a session's expiry slides, and logout is instant");
    const pat_sessions_options options = {.name = "lesson",
                                          .idle_ms = IDLE_MS,
                                          .refresh_percent = PAT_OFF,
                                          .jitter_percent = PAT_OFF};
    pat_sessions *store = made(pat_sessions_new(&options, &err));

    puts("Ada and Bob log in, with an idle timeout of 2 s. Only Ada keeps making requests.");
    pat_session ada, bob;
    run(pat_session_create(store, pat_cstr("ada"), NULL, 0, &ada));
    run(pat_session_create(store, pat_cstr("bob"), NULL, 0, &bob));
    int64_t ada_ms = IDLE_MS, bob_ms = IDLE_MS;
    for (int waited = 0; bob_ms > 0 && waited < 2 * IDLE_MS; waited += VISIT_EVERY_MS) {
        sleep_ms(VISIT_EVERY_MS);
        bob_ms = ms_left(store, bob.id, false);
        ada_ms = ms_left(store, ada.id, true);
        printf("  Ada has %4" PRId64 " ms left, Bob %4" PRId64 "\n", ada_ms, bob_ms);
    }
    claim(bob_ms == 0, "Bob's session has expired");
    claim(ada_ms > 0, "Ada's, which is older, lives on");

    puts("Ada logs out, and somebody replays her cookie.");
    bool was_alive;
    run(pat_session_destroy(store, ada.id, &was_alive));
    claim(was_alive && ms_left(store, ada.id, true) == 0, "the very next request finds no session");

    pat_session_clear(&ada);
    pat_session_clear(&bob);
    pat_sessions_free(store);
    return lesson_end("The cookie only names a key. Use renews the key, and logout deletes it;\n"
                      "a signed token would stay good until its own expiry.");
}
