/* patterns-cli sessions */
#include "command.h"

static row session_row(const void *source, size_t index) {
    const pat_session *session = &((const pat_session_roster *)source)->sessions[index];
    return (row){{
        text_value("handle", session->handle),
        time_value("created", session->created_ms),
        time_value("renewed", session->renewed_ms),
        duration_value("ttl", session->ttl_ms),
        fields_value("fields", session->fields, session->field_count),
    }};
}

static pat_sessions *open_store(const request *asked, pat_error *err) {
    return pat_sessions_new(&(pat_sessions_options){.name = asked->operands[0]}, err);
}

static int list_sessions(pat_client *db, const request *asked) {
    pat_error err;
    pat_sessions *store = open_store(asked, &err);
    if (!store)
        return report_error(&err);

    pat_session_roster roster;
    const int code = perform(db, pat_session_list(store, pat_cstr(asked->operands[1]), &roster));
    if (code == EXIT_DONE) {
        report_value(number_value("total", (int64_t)roster.count));
        report_table("sessions", session_row, &roster, roster.count);
    }
    pat_session_roster_clear(&roster);
    pat_sessions_free(store);
    return code;
}

static int revoke_sessions(pat_client *db, const request *asked) {
    const pat_str user = pat_cstr(asked->operands[1]), handle = pat_cstr(asked->operands[2]);
    const bool all = asked->given & OPT(ALL);
    if (all == (handle.ptr != NULL))
        return report_failure(EXIT_USAGE, "give either a HANDLE or --all");
    pat_error err;
    pat_sessions *store = open_store(asked, &err);
    if (!store)
        return report_error(&err);

    int64_t count = 0;
    bool found = false;
    const int code = perform(db, all ? pat_session_destroy_user(store, user, pat_cstr(""), &count)
                                     : pat_session_revoke(store, user, handle, &found));
    pat_sessions_free(store);
    if (code != EXIT_DONE)
        return code;
    report_value(number_value("revoked", all ? count : found));
    return all || found ? EXIT_DONE : EXIT_NO;
}

const command sessions_list_command = {
    .topic = "sessions",
    .verb = "list",
    .operands = "NAME USER",
    .min_operands = 2,
    .max_operands = 2,
    .summary = "List a user's sessions, oldest first",
    .details = "NAME is the session store's name. A handle names a session, and cannot log in.",
    .run = list_sessions,
};

const command sessions_revoke_command = {
    .topic = "sessions",
    .verb = "revoke",
    .operands = "NAME USER (HANDLE | --all)",
    .min_operands = 2,
    .max_operands = 3,
    .accepts = OPT(ALL),
    .summary = "End one of a user's sessions, or all",
    .details = "Exits with 1 if the user has no session with that handle.",
    .run = revoke_sessions,
};
