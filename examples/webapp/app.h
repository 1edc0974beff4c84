/* app - what all requests share: one client and a handle for each pattern. */
#ifndef WEBAPP_APP_H
#define WEBAPP_APP_H

#include <patterns.h>

typedef struct {
    const char *redis_url;
    int64_t limit, window_seconds;
} app_options;

typedef struct {
    pat_client *db;
    pat_sessions *sessions;
    pat_ratelimit *requests;
    pat_leaderboard *scores;
} app_state;

/* Does no I/O, so the backend starts while Redis is down. Call app_close() whatever it returns. */
bool app_open(app_state *app, const app_options *options, pat_error *err);

void app_close(app_state *app);

#endif
