/* No session is seen alive after its logout was confirmed. Each user logs in, is renewed, written
 * to and rotated from all sides, logs out in one of three ways, and is then looked for. */
#include "campaign.h"

#include <pthread.h>

enum { USERS = 8, GRACE_MS = 100 };

typedef enum { LOG_IN, TOUCH, ROTATE, SET, DESTROY, REVOKE, DESTROY_USER } action;

/* A user's latest session. */
typedef struct {
    char id[64], handle[32];
    int64_t logins;
    bool logged_out;
} user_session;

typedef struct {
    user_session before; /* As it was when the operation was made. */
    pat_session session;
    bool found;
} outcome;

_Static_assert(sizeof(outcome) <= sizeof((attempt){0}.result), "it must fit an attempt");

static pat_sessions *store;
static const char *users[USERS];
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static user_session latest[USERS];
static int64_t lookups_after_logout, found_after_logout;

static void begin(const campaign *c) {
    (void)c;
    const pat_sessions_options options = {
        .name = "login", .refresh_percent = PAT_OFF, .max_per_user = 2, .grace_ms = GRACE_MS};
    store = MUST_MAKE(pat_sessions_new, &options);
    lookups_after_logout = found_after_logout = 0;
    for (int i = 0; i < USERS; i++) {
        users[i] = text("user%d", i);
        latest[i] = (user_session){.logged_out = true};
    }
}

static action choose(const user_session *s, rng *random) {
    if (s->logins == 0 || rng_chance(random, 15))
        return s->logged_out ? LOG_IN : (action)rng_between(random, DESTROY, DESTROY_USER);
    return rng_chance(random, 10) ? ROTATE : rng_chance(random, 50) ? TOUCH : SET;
}

static pat_op next(attempt *a, rng *random) {
    outcome *o = (void *)a->result;
    a->subject = rng_between(random, 0, USERS - 1);
    pthread_mutex_lock(&mutex);
    o->before = latest[a->subject];
    pthread_mutex_unlock(&mutex);

    const pat_str user = pat_cstr(users[a->subject]), id = pat_cstr(o->before.id);
    a->amount = choose(&o->before, random);
    switch (a->amount) {
    case LOG_IN:
        return session_login(store, id, user, NULL, 0, &o->session);
    case TOUCH:
        return session_touch(store, id, &o->session);
    case ROTATE:
        return session_rotate(store, id, &o->session);
    case SET:
        return session_set(store, id, &(pat_field){S("page"), S("home")}, 1, &o->found);
    case DESTROY:
        return session_destroy(store, id, &o->found);
    case REVOKE:
        return session_revoke(store, user, pat_cstr(o->before.handle), &o->found);
    default:
        return session_destroy_user(store, user, S(""), NULL);
    }
}

static void update(user_session *s, action done, const outcome *o) {
    if (o->session.found) {
        (void)snprintf(s->id, sizeof s->id, "%s", o->session.id.ptr);
        (void)snprintf(s->handle, sizeof s->handle, "%s", o->session.handle.ptr);
    }
    if (done == LOG_IN && o->session.found) {
        s->logins++;
        s->logged_out = false;
    }
    /* An id that is not found may be past its grace, while the session lives under another. */
    s->logged_out |= done == DESTROY ? o->found : done > DESTROY;
}

static void settle(attempt *a, pat_status status) {
    outcome *o = (void *)a->result;
    pthread_mutex_lock(&mutex);
    if (status == PAT_OK && o->before.logged_out && a->amount != LOG_IN) {
        lookups_after_logout++;
        found_after_logout += o->session.found || o->found;
    } else if (status == PAT_OK && latest[a->subject].logins == o->before.logins) {
        update(&latest[a->subject], (action)a->amount, o);
    }
    pthread_mutex_unlock(&mutex);
    pat_session_clear(&o->session);
}

static void audit(const campaign *c) {
    EXPECT(lookups_after_logout > 0);
    if (found_after_logout > 0 && !c->data_lost && !c->stale_reads)
        fatal("sessions were found %lld times after their logout", (long long)found_after_logout);
    pat_sessions_free(store);
}

INVARIANT(.name = "sessions", .begin = begin, .next = next, .settle = settle, .audit = audit)
