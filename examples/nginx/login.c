/* Plays the application, which logs users in: login STORE USER [FIELD]
 *
 * Starts a session on the server that REDIS_URL names, and prints its id. The field's value is read
 * from standard input. */
#include <patterns/client.h>
#include <patterns/session.h>
#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv) {
    if (argc < 3 || argc > 4) {
        fputs("usage: login STORE USER [FIELD]\n", stderr);
        return EXIT_FAILURE;
    }
    char value[4096];
    const size_t field_count = argc == 4;
    const pat_field field = {pat_cstr(argv[3]),
                             {value, field_count ? fread(value, 1, sizeof value, stdin) : 0}};

    pat_error err;
    pat_session session = {0};
    pat_client *db = pat_client_new(&(pat_client_options){.url = getenv("REDIS_URL")}, &err);
    pat_sessions *store =
        db ? pat_sessions_new(&(pat_sessions_options){.name = argv[1]}, &err) : NULL;
    if (store &&
        pat_run(db, pat_session_create(store, pat_cstr(argv[2]), &field, field_count, &session),
                &err) == PAT_OK)
        puts(session.id.ptr);
    else
        fprintf(stderr, "%s\n", err.message);

    pat_session_clear(&session);
    pat_sessions_free(store);
    pat_client_free(db);
    return err.status == PAT_OK ? EXIT_SUCCESS : EXIT_FAILURE;
}
