/* A client's options, checked and copied. Immutable, so engines on any thread can share it. */
#ifndef PAT__CONFIG_H
#define PAT__CONFIG_H

#include "engine/net/credentials.h"
#include "engine/net/tls.h"
#include "engine/net/url.h"
#include "patterns/client.h"

#include <stdatomic.h>

enum { PAT__DEFAULT_TIMEOUT_MS = 2000 };

#define PAT__LIBRARY_NAME "libpatterns"

/* A duration that never passes, and that a time can be added to without overflow. */
#define PAT__FOREVER_MS (INT64_C(1) << 60)

typedef struct {
    atomic_size_t references;
    pat__url url;
    /* server and tls are only the initial values. Connections take the current ones from
     * secrets.h. */
    pat__credentials *server, *sentinel;
    pat__tls_context *tls; /* NULL without TLS. */
    pat__tls_options tls_options;
    const char *client_name;
    int64_t timeout_ms; /* PAT__FOREVER_MS if it is off. */
    int64_t connect_ms; /* How long a connection may take to answer: the timeout, but finite. */
    int64_t silence_ms; /* After so long without a reply, a connection counts as silent. */
    size_t max_pending, max_dedicated;
    pat_event_fn *on_event;
    void *event_arg;
    pat_operation_fn *on_operation;
    void *operation_arg;
    char text[];
} pat__config;

pat__config *pat__config_new(const pat_client_options *options, pat_error *err);
pat__config *pat__config_retain(pat__config *config);
void pat__config_release(pat__config *config);

#endif
