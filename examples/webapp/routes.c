/* One pipeline holds a request's session, its rate limit and all that it reads. A pipeline is not a
 * transaction, so a write that needs the session or the verdict follows once they are known. */
#include "routes.h"

#include "app.h"
#include "text.h"
#include "view.h"

#include <unistd.h>

#define COUNT(array) (sizeof(array) / sizeof *(array))

enum { MAX_NAME_BYTES = 64, MAX_PIPELINE = 8, MAX_POINTS = 100, TOP_ROWS = 10 };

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

/* If the request is over its limit, responds and returns false. */
static bool within_limit(http_exchange *exchange, const visit *v) {
    if (!v->verdict.allowed)
        view_denial(exchange, &v->verdict);
    return v->verdict.allowed;
}

/* If the request has no session, responds and returns false. */
static bool logged_in(http_exchange *exchange, const visit *v) {
    if (!v->session.found)
        http_fail(exchange, MHD_HTTP_UNAUTHORIZED, "Log in first.");
    return v->session.found;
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
        session_touch(app->sessions, view_session_id(exchange), &v.session),
        ratelimit_check(app->requests, http_peer(exchange), 1, &v.verdict),
        leaderboard_top(app->scores, 0, TOP_ROWS, &v.top),
    };
    size_t count = 3;
    if (player.len > 0)
        request[count++] = leaderboard_rank(app->scores, player, &v.standing);

    if (run(exchange, app, request, count) && within_limit(exchange, &v))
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
        ratelimit_check(app->requests, http_peer(exchange), 1, &v.verdict),
        leaderboard_rank(app->scores, name, &v.standing),
        leaderboard_top(app->scores, 0, TOP_ROWS, &v.top),
    };
    if (run(exchange, app, request, COUNT(request)) && within_limit(exchange, &v)) {
        pat_op writes[] = {
            session_destroy(app->sessions, view_session_id(exchange), NULL),
            session_create(app->sessions, name, NULL, 0, &v.session),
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
    pat_op request[] = {
        session_touch(app->sessions, view_session_id(exchange), &v.session),
        ratelimit_check(app->requests, http_peer(exchange), 1, &v.verdict),
    };
    if (run(exchange, app, request, COUNT(request)) && within_limit(exchange, &v) &&
        logged_in(exchange, &v)) {
        pat_op writes[] = {
            leaderboard_submit(app->scores, v.session.user, v.points, PAT_SCORE_ADD, &v.standing),
            leaderboard_top(app->scores, 0, TOP_ROWS, &v.top),
        };
        if (run(exchange, app, writes, COUNT(writes)))
            view_visit(exchange, &v);
    }
    visit_clear(&v);
}

/* Never limited: leaving must always work. */
static void post_logout(http_exchange *exchange, const void *arg) {
    const app_state *app = arg;
    pat_op request[] = {session_destroy(app->sessions, view_session_id(exchange), NULL)};
    if (run(exchange, app, request, COUNT(request))) {
        view_set_session_id(exchange, pat_cstr(""));
        fputs("{\"user\":null}\n", http_respond(exchange, MHD_HTTP_OK, "application/json"));
    }
}

const http_route routes[] = {
    {"GET", "/", get_page},
    {"GET", "/api/board", get_board},
    {"POST", "/api/login", post_login},
    {"POST", "/api/play", post_play},
    {"POST", "/api/logout", post_logout},
    {0},
};
