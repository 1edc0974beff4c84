#include "engine/net/secrets.h"

#include "core/error.h"
#include "core/text.h"

void pat__secrets_init(pat__secrets *secrets, const pat__config *config,
                       const pat__secrets *parent) {
    *secrets = (pat__secrets){.mutex = PTHREAD_MUTEX_INITIALIZER};
    secrets->credentials = pat__credentials_retain(parent ? parent->credentials : config->server);
    secrets->tls = pat__tls_context_retain(parent ? parent->tls : config->tls);
    pat__list_init(&secrets->watchers);
}

void pat__secrets_destroy(pat__secrets *secrets) {
    pat__credentials_release(secrets->credentials);
    pat__tls_context_release(secrets->tls);
    pthread_mutex_destroy(&secrets->mutex);
}

pat__credentials *pat__secrets_credentials(pat__secrets *secrets, unsigned *generation) {
    pthread_mutex_lock(&secrets->mutex);
    pat__credentials *const credentials = pat__credentials_retain(secrets->credentials);
    *generation = secrets->generation;
    pthread_mutex_unlock(&secrets->mutex);
    return credentials;
}

pat__tls_context *pat__secrets_tls(pat__secrets *secrets) {
    pthread_mutex_lock(&secrets->mutex);
    pat__tls_context *const tls = pat__tls_context_retain(secrets->tls);
    pthread_mutex_unlock(&secrets->mutex);
    return tls;
}

/* The mutex must be held. Returns false if memory is out. */
static bool replace_credentials(pat__secrets *secrets, const char *username, pat_str password) {
    pat__credentials *const old = secrets->credentials;
    const pat_str user = username ? pat_cstr(username) : old->username;
    if (!secrets->was_refused && pat__equal(user, old->username) &&
        pat__equal(password, old->password))
        return true;
    pat__credentials *const new = pat__credentials_new(user, password);
    if (!new)
        return false;
    secrets->credentials = new;
    secrets->was_refused = false;
    secrets->generation++;
    pat__credentials_release(old);
    PAT__EACH (at, &secrets->watchers)
        uv_async_send(&PAT__CONTAINER_OF(at, pat__secrets_watcher, link)->changed);
    return true;
}

pat_status pat__secrets_set_credentials(pat__secrets *secrets, const char *username,
                                        const char *password, pat_error *err) {
    if (!password) {
        pat__error(err, PAT_EINVAL, "password is NULL; pass \"\" for a user who has none");
        return PAT_EINVAL;
    }
    pthread_mutex_lock(&secrets->mutex);
    const bool replaced = replace_credentials(secrets, username, pat_cstr(password));
    pthread_mutex_unlock(&secrets->mutex);
    if (!replaced) {
        pat__out_of_memory(err);
        return PAT_ENOMEM;
    }
    pat__error_clear(err);
    return PAT_OK;
}

pat_status pat__secrets_reload_tls(pat__secrets *secrets, const pat__config *config,
                                   pat_error *err) {
    pat_error why = {0};
    pat__tls_context *const new =
        config->url.tls ? pat__tls_context_new(&config->tls_options, &why) : NULL;
    if (new) {
        pthread_mutex_lock(&secrets->mutex);
        pat__tls_context *const old = atomic_exchange(&secrets->tls, new);
        pthread_mutex_unlock(&secrets->mutex);
        pat__tls_context_release(old);
    }
    if (err)
        *err = why;
    return why.status;
}

void pat__secrets_watch(pat__secrets *secrets, pat__secrets_watcher *watcher) {
    pat__list_init(&watcher->link);
    pthread_mutex_lock(&secrets->mutex);
    pat__list_move(&secrets->watchers, &watcher->link);
    pthread_mutex_unlock(&secrets->mutex);
}

void pat__secrets_unwatch(pat__secrets *secrets, pat__secrets_watcher *watcher) {
    pthread_mutex_lock(&secrets->mutex);
    pat__list_remove(&watcher->link);
    pthread_mutex_unlock(&secrets->mutex);
}
