/* A client's current credentials and TLS files, which any thread may replace while its engines run.
 */
#ifndef PAT__SECRETS_H
#define PAT__SECRETS_H

#include "core/list.h"
#include "engine/net/config.h"

#include <pthread.h>
#include <uv.h>

/* An engine that wants to know of new credentials. */
typedef struct {
    pat__link link;
    uv_async_t changed;
} pat__secrets_watcher;

typedef struct {
    atomic_uint generation;  /* Grows when the credentials are replaced. */
    atomic_bool was_refused; /* The server refused them. Setting them again then retries. */

    /* Guards the rest. The pointers are atomic because a forked child reads them without it. */
    pthread_mutex_t mutex;
    pat__credentials *_Atomic credentials;
    pat__tls_context *_Atomic tls; /* NULL without TLS. */
    pat__list watchers;
} pat__secrets;

/* Starts from config, or in a forked child from parent, the inherited secrets. */
void pat__secrets_init(pat__secrets *secrets, const pat__config *config,
                       const pat__secrets *parent);
void pat__secrets_destroy(pat__secrets *secrets);

/* Each returns a reference, which the caller releases. */
pat__credentials *pat__secrets_credentials(pat__secrets *secrets, unsigned *generation);
pat__tls_context *pat__secrets_tls(pat__secrets *secrets);

/* As pat_client_set_credentials() and pat_client_reload_tls(). */
pat_status pat__secrets_set_credentials(pat__secrets *secrets, const char *username,
                                        const char *password, pat_error *err);
pat_status pat__secrets_reload_tls(pat__secrets *secrets, const pat__config *config,
                                   pat_error *err);

/* watcher->changed must be initialised first, and be closed only after the second call. */
void pat__secrets_watch(pat__secrets *secrets, pat__secrets_watcher *watcher);
void pat__secrets_unwatch(pat__secrets *secrets, pat__secrets_watcher *watcher);

#endif
