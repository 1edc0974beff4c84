/* Shows who is in a chat room. A real program sends a heartbeat every third of the timeout. */
#include <inttypes.h>
#include <patterns.h>
#include <stdio.h>
#include <stdlib.h>

int main(void) {
    const pat_client_options server = {.url = getenv("REDIS_URL")};
    const pat_presence_options options = {.name = "example:chat", .timeout_ms = 30000};
    const pat_str lobby = pat_cstr("lobby"), ada = pat_cstr("ada"), bob = pat_cstr("bob");

    pat_error err;
    pat_attendees page = {0};
    pat_presence *chat = pat_presence_new(&options, &err);
    pat_client *db = chat ? pat_client_new(&server, &err) : NULL;
    const bool ok = db &&
                    pat_run(db, pat_presence_heartbeat(chat, lobby, ada, NULL), &err) == PAT_OK &&
                    pat_run(db, pat_presence_heartbeat(chat, lobby, bob, NULL), &err) == PAT_OK &&
                    pat_run(db, pat_presence_leave(chat, lobby, bob, NULL), &err) == PAT_OK &&
                    pat_run(db, pat_presence_list(chat, lobby, 0, 100, &page), &err) == PAT_OK;
    if (!ok)
        fprintf(stderr, "%s\n", err.message);
    for (size_t i = 0; i < page.count; i++)
        printf("%s is online for another %" PRId64 " ms\n", page.attendees[i].member.ptr,
               page.attendees[i].remaining_ms);
    pat_attendees_clear(&page);
    pat_client_free(db);
    pat_presence_free(chat);
    return ok ? EXIT_SUCCESS : EXIT_FAILURE;
}
