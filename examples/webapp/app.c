#include "app.h"

bool app_open(app_state *app, const app_options *options, pat_error *err) {
    const pat_client_options db = {.url = options->redis_url};
    const pat_sessions_options sessions = {.name = "webapp:sessions"};
    const pat_leaderboard_options scores = {.name = "webapp:scores"};
    const pat_ratelimit_options requests = {
        .name = "webapp:requests",
        .algorithm = PAT_FIXED_WINDOW,
        .limit = options->limit,
        .window_ms = options->window_seconds * 1000,
    };

    *app = (app_state){0};
    return (app->db = pat_client_new(&db, err)) &&
           (app->sessions = pat_sessions_new(&sessions, err)) &&
           (app->requests = pat_ratelimit_new(&requests, err)) &&
           (app->scores = pat_leaderboard_new(&scores, err));
}

void app_close(app_state *app) {
    pat_leaderboard_free(app->scores);
    pat_ratelimit_free(app->requests);
    pat_sessions_free(app->sessions);
    pat_client_free(app->db);
}
