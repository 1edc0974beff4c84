#include "engine/net/config.h"

#include "core/handle.h"
#include "core/number.h"
#include "core/text.h"
#include "engine/net/tls.h"

#include <openssl/crypto.h>
#include <stdlib.h>

enum { DEFAULT_MAX_PENDING = 65536, DEFAULT_MAX_DEDICATED = 64, SILENCE_MS = 750 };

static void choose_credentials(pat__config *config, const pat_str given[4]) {
    char *text = config->text;
    pat__credentials in_url = {config->url.username, config->url.password};
    if (config->url.lone_credential && given[1].len > 0)
        in_url.username = in_url.password;
    config->server.username =
        given[0].len > 0 ? pat__copy_and_advance(&text, given[0]) : in_url.username;
    config->server.password =
        given[1].len > 0 ? pat__copy_and_advance(&text, given[1]) : in_url.password;
    config->sentinel.username = pat__copy_and_advance(&text, given[2]);
    config->sentinel.password = pat__copy_and_advance(&text, given[3]);
}

pat__config *pat__config_new(const pat_client_options *options, pat_error *err) {
    static const pat_client_options defaults = {0};
    options = options ? options : &defaults;
    if (!PAT__GROWN_OPTIONS_GIVEN(options, err) ||
        !pat__option_range("timeout_ms", options->timeout_ms, PAT_OFF, PAT_MAX_DURATION_MS, err) ||
        !pat__option_range("max_pending", options->max_pending, PAT_OFF, INT64_MAX, err) ||
        !pat__option_range("max_dedicated_connections", options->max_dedicated_connections, PAT_OFF,
                           INT32_MAX, err))
        return NULL;

    const pat_str given[] = {pat_cstr(options->username), pat_cstr(options->password),
                             pat_cstr(options->sentinel_username),
                             pat_cstr(options->sentinel_password)};
    const size_t text_size = pat__total_length(given, PAT__COUNT(given)) + PAT__COUNT(given);
    pat__config *const config = calloc(1, sizeof *config + text_size);
    if (!config) {
        pat__out_of_memory(err);
        return NULL;
    }
    atomic_init(&config->references, 1);
    config->text_size = text_size;
    if (!pat__url_parse(&config->url, pat_cstr(options->url ? options->url : "redis://127.0.0.1"),
                        err) ||
        (config->url.tls && !pat__tls_context_new(&config->tls, options, err))) {
        pat__config_release(config);
        return NULL;
    }
    choose_credentials(config, given);
    config->connect_ms = options->timeout_ms > 0 ? options->timeout_ms : PAT__DEFAULT_TIMEOUT_MS;
    config->timeout_ms = options->timeout_ms == PAT_OFF ? PAT__FOREVER_MS : config->connect_ms;
    const uint64_t max_pending =
        (uint64_t)pat__or_default(options->max_pending, DEFAULT_MAX_PENDING);
    config->max_pending = max_pending < SIZE_MAX / 2 ? (size_t)max_pending : SIZE_MAX / 2;
    config->max_dedicated =
        (size_t)pat__setting(options->max_dedicated_connections, DEFAULT_MAX_DEDICATED, INT32_MAX);
    config->silence_ms = pat__min(SILENCE_MS, config->connect_ms - config->connect_ms / 10);
    config->on_event = options->on_event;
    config->event_arg = options->event_arg;
    pat__error_clear(err);
    return config;
}

pat__config *pat__config_retain(pat__config *config) {
    atomic_fetch_add(&config->references, 1);
    return config;
}

void pat__config_release(pat__config *config) {
    if (!config || atomic_fetch_sub(&config->references, 1) > 1)
        return;
    pat__tls_context_free(config->tls);
    pat__url_clear(&config->url);
    OPENSSL_cleanse(config->text, config->text_size);
    free(config);
}
