/* One pipeline holds a request's session, its rate limit and all that it reads. A pipeline is not a
 * transaction, so a write that needs the session or the verdict follows once they are known. */
#include "routes.h"

#include "app.h"
#include "text.h"
#include "view.h"

#include <unistd.h>

#define COUNT(array) (sizeof(array) / sizeof *(array))

enum {
    MAX_NAME_BYTES = 64,
    MAX_AGENT_BYTES = 200,
    MAX_PIPELINE = 8,
    MAX_POINTS = 100,
    TOP_ROWS = 10
};

/* Runs ops in one round trip. If any fails, responds and returns false. */
static bool run(http_exchange *exchange, const app_state *app, pat_op *ops, size_t count) {
    pat_error errs[MAX_PIPELINE];
    const pat_status status = pat_run_all(app->db, ops, count, errs);
    if (status == PAT_OK)
        return true;

    const pat_error *cause = errs;
    while (status == PAT_EPARTIAL ? cause->status == PAT_OK : cause->status != status)
        cause++;
    view_failure(exchange, cause);
    return false;
}

static pat_op check_limit(const http_exchange *exchange, const app_state *app, visit *v) {
    pat_address_text text;
    return pat_ratelimit_check(app->requests, pat_address_subject(http_peer(exchange), &text), 1,
                               &v->verdict);
}

/* If the request is over its limit, responds and returns false. */
static bool within_limit(http_exchange *exchange, const app_state *app, const visit *v) {
    view_limit(exchange, app->requests, &v->verdict);
    if (!v->verdict.allowed)
        http_fail(exchange, MHD_HTTP_TOO_MANY_REQUESTS, "Too many requests.");
    return v->verdict.allowed;
}

/* If the request has no session, responds and returns false. */
static bool logged_in(http_exchange *exchange, const visit *v) {
    if (!v->session.found)
        http_fail(exchange, MHD_HTTP_UNAUTHORIZED, "Log in first.");
    return v->session.found;
}

/* If the form lacks the session's CSRF token, responds and returns false. */
static bool has_csrf_token(http_exchange *exchange, const visit *v) {
    const bool matches = pat_session_csrf_matches(&v->session, http_form(exchange, "csrf"));
    if (!matches)
        http_fail(exchange, MHD_HTTP_FORBIDDEN, "The form is out of date. Reload the page.");
    return matches;
}

/* Reads the session and checks the limit. Unless both admit it, responds and returns false. */
static bool admitted(http_exchange *exchange, const app_state *app, visit *v) {
    pat_op request[] = {
        pat_session_touch(app->sessions, view_session_id(exchange), &v->session),
        check_limit(exchange, app, v),
    };
    return run(exchange, app, request, COUNT(request)) && within_limit(exchange, app, v) &&
           logged_in(exchange, v);
}

/* If no player can have this name, responds and returns false. */
static bool valid_name(http_exchange *exchange, pat_str name) {
    const bool valid = name.len > 0 && name.len <= MAX_NAME_BYTES && text_is_printable(name);
    if (!valid)
        http_fail(exchange, MHD_HTTP_BAD_REQUEST, "A name is 1 to 64 bytes of printable UTF-8.");
    return valid;
}

static void visit_clear(visit *v) {
    pat_session_clear(&v->session);
    pat_session_roster_clear(&v->devices);
    pat_page_clear(&v->top);
}

static int roll(void) {
    uint32_t bits = 0;
    return getentropy(&bits, sizeof bits) == 0 ? 1 + (int)(bits % MAX_POINTS) : 1;
}

static void get_page(http_exchange *exchange, const void *arg) {
    (void)arg;
    view_page(exchange);
}

/* Who is asking, the best players, and where ?player= stands. */
static void get_board(http_exchange *exchange, const void *arg) {
    const app_state *app = arg;
    const pat_str player = http_query(exchange, "player");
    if (player.len > 0 && !valid_name(exchange, player))
        return;

    visit v = {0};
    pat_op request[4] = {
        pat_session_touch(app->sessions, view_session_id(exchange), &v.session),
        check_limit(exchange, app, &v),
        pat_leaderboard_top(app->scores, 0, TOP_ROWS, &v.top),
    };
    size_t count = 3;
    if (player.len > 0)
        request[count++] = pat_leaderboard_rank(app->scores, player, &v.standing);

    if (run(exchange, app, request, count) && within_limit(exchange, app, &v))
        view_visit(exchange, &v);
    visit_clear(&v);
}

/* Anyone may take any name. A real site checks a password before it creates the session. */
static void post_login(http_exchange *exchange, const void *arg) {
    const app_state *app = arg;
    const pat_str name = text_trim(http_form(exchange, "name"));
    if (!valid_name(exchange, name))
        return;

    visit v = {0};
    pat_op request[] = {
        check_limit(exchange, app, &v),
        pat_leaderboard_rank(app->scores, name, &v.standing),
        pat_leaderboard_top(app->scores, 0, TOP_ROWS, &v.top),
    };
    if (run(exchange, app, request, COUNT(request)) && within_limit(exchange, app, &v)) {
        pat_field agent = {pat_cstr("agent"), http_request_header(exchange, "User-Agent")};
        if (agent.value.len > MAX_AGENT_BYTES)
            agent.value.len = MAX_AGENT_BYTES;
        pat_op writes[] = {
            pat_session_login(app->sessions, view_session_id(exchange), name, &agent, 1,
                              &v.session),
        };
        if (run(exchange, app, writes, COUNT(writes))) {
            view_set_session_id(exchange, v.session.id);
            view_visit(exchange, &v);
        }
    }
    visit_clear(&v);
}

static void post_play(http_exchange *exchange, const void *arg) {
    const app_state *app = arg;
    visit v = {.points = roll()};
    if (admitted(exchange, app, &v) && has_csrf_token(exchange, &v)) {
        pat_op writes[] = {
            pat_leaderboard_submit(app->scores, v.session.user, v.points, PAT_SCORE_ADD,
                                   &v.standing),
            pat_leaderboard_top(app->scores, 0, TOP_ROWS, &v.top),
        };
        if (run(exchange, app, writes, COUNT(writes)))
            view_visit(exchange, &v);
    }
    visit_clear(&v);
}

static void list_devices(http_exchange *exchange, const app_state *app, visit *v) {
    pat_op request[] = {pat_session_list(app->sessions, v->session.user, &v->devices)};
    if (run(exchange, app, request, COUNT(request)))
        view_devices(exchange, v);
}

static void get_devices(http_exchange *exchange, const void *arg) {
    visit v = {0};
    if (admitted(exchange, arg, &v))
        list_devices(exchange, arg, &v);
    visit_clear(&v);
}

/* Ends the session with that handle, or all others. The list waits for it: an operation of several
 * steps may be overtaken in a pipeline. */
static void post_revoke(http_exchange *exchange, const void *arg) {
    const app_state *app = arg;
    const pat_str handle = http_form(exchange, "handle");
    visit v = {0};
    if (admitted(exchange, app, &v) && has_csrf_token(exchange, &v)) {
        pat_op writes[] = {
            handle.len > 0 && strcmp(handle.ptr, "others") == 0
                ? pat_session_destroy_user(app->sessions, v.session.user, v.session.id, NULL)
                : pat_session_revoke(app->sessions, v.session.user, handle, NULL),
        };
        if (run(exchange, app, writes, COUNT(writes)))
            list_devices(exchange, app, &v);
    }
    visit_clear(&v);
}

/* Not rate limited, because logging out must always work. */
static void post_logout(http_exchange *exchange, const void *arg) {
    const app_state *app = arg;
    visit v = {0};
    pat_op request[] = {pat_session_peek(app->sessions, view_session_id(exchange), &v.session)};
    if (run(exchange, app, request, COUNT(request)) &&
        (!v.session.found || has_csrf_token(exchange, &v))) {
        pat_op writes[] = {pat_session_destroy(app->sessions, v.session.id, NULL)};
        if (run(exchange, app, writes, COUNT(writes))) {
            view_set_session_id(exchange, pat_cstr(""));
            fputs("{\"user\":null}\n", http_respond(exchange, MHD_HTTP_OK, "application/json"));
        }
    }
    visit_clear(&v);
}

/* Needs no Redis, so it also answers during an outage. */
static void get_metrics(http_exchange *exchange, const void *arg) {
    const app_state *app = arg;
    char page[8192];
    pat_stats stats;
    pat_error err;
    pat_client_stats(app->db, &stats);
    if (pat_stats_prometheus(&stats, NULL, 1, page, sizeof page, &err) == PAT_OK)
        fputs(page, http_respond(exchange, MHD_HTTP_OK, "text/plain; version=0.0.4"));
    else
        view_failure(exchange, &err);
}

const http_route routes[] = {
    {"GET", "/", get_page},
    {"GET", "/api/board", get_board},
    {"POST", "/api/login", post_login},
    {"POST", "/api/play", post_play},
    {"GET", "/api/devices", get_devices},
    {"POST", "/api/revoke", post_revoke},
    {"POST", "/api/logout", post_logout},
    {"GET", "/metrics", get_metrics},
    {0},
};
