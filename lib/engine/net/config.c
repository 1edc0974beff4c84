#include "engine/net/config.h"

#include "core/handle.h"
#include "core/number.h"
#include "core/text.h"

#include <stdlib.h>

enum {
    DEFAULT_MAX_PENDING = 65536,
    DEFAULT_MAX_DEDICATED = 64,
    SILENCE_MS = 750,
    MAX_CLIENT_NAME = 128
};

/* The server's own rule. */
static bool check_client_name(pat_str name, pat_error *err) {
    bool is_valid = name.len <= MAX_CLIENT_NAME;
    for (size_t i = 0; i < name.len; i++)
        is_valid &= name.ptr[i] >= '!' && name.ptr[i] <= '~';
    return is_valid || pat__error(err, PAT_EINVAL,
                                  "client_name must be at most %d characters of printable ASCII, "
                                  "without spaces",
                                  MAX_CLIENT_NAME);
}

static bool choose_credentials(pat__config *config, const pat_client_options *options,
                               pat_error *err) {
    const pat__url *const url = &config->url;
    const pat_str username = pat_cstr(options->username), password = pat_cstr(options->password);
    const pat_str url_username =
        url->lone_credential && password.len > 0 ? url->password : url->username;
    config->server = pat__credentials_new(username.len > 0 ? username : url_username,
                                          password.len > 0 ? password : url->password);
    config->sentinel = pat__credentials_new(pat_cstr(options->sentinel_username),
                                            pat_cstr(options->sentinel_password));
    return (config->server && config->sentinel) || pat__out_of_memory(err);
}

static const char *copy_option(char **cursor, const char *text) {
    return text ? pat__copy_and_advance(cursor, pat_cstr(text)).ptr : NULL;
}

/* Allocates it with copies of the strings that it keeps as they are. */
static pat__config *allocate(const pat_client_options *options) {
    const pat_str name = pat_cstr(options->client_name);
    const pat_str kept[] = {name, pat_cstr(options->tls_ca_file), pat_cstr(options->tls_cert_file),
                            pat_cstr(options->tls_key_file), pat_cstr(options->tls_server_name)};
    pat__config *const config =
        calloc(1, sizeof *config + pat__total_length(kept, PAT__COUNT(kept)) + PAT__COUNT(kept));
    if (!config)
        return NULL;
    char *text = config->text;
    atomic_init(&config->references, 1);
    config->client_name = name.len > 0 ? copy_option(&text, name.ptr) : PAT__LIBRARY_NAME;
    config->tls_options.ca_file = copy_option(&text, options->tls_ca_file);
    config->tls_options.cert_file = copy_option(&text, options->tls_cert_file);
    config->tls_options.key_file = copy_option(&text, options->tls_key_file);
    config->tls_options.server_name = copy_option(&text, options->tls_server_name);
    return config;
}

static bool load_tls(pat__config *config, const pat_client_options *options, pat_error *err) {
    config->tls_options.skip_verify = options->tls_skip_verify || config->url.skip_verify;
    config->tls = pat__tls_context_new(&config->tls_options, err);
    return config->tls != NULL;
}

pat__config *pat__config_new(const pat_client_options *options, pat_error *err) {
    static const pat_client_options defaults = {0};
    options = options ? options : &defaults;
    if (!PAT__GROWN_OPTIONS_GIVEN(options, err) ||
        !pat__option_range("timeout_ms", options->timeout_ms, PAT_OFF, PAT_MAX_DURATION_MS, err) ||
        !pat__option_range("max_pending", options->max_pending, PAT_OFF, INT64_MAX, err) ||
        !pat__option_range("max_dedicated_connections", options->max_dedicated_connections, PAT_OFF,
                           INT32_MAX, err) ||
        !check_client_name(pat_cstr(options->client_name), err))
        return NULL;

    pat__config *const config = allocate(options);
    if (!config) {
        pat__out_of_memory(err);
        return NULL;
    }
    if (!pat__url_parse(&config->url, pat_cstr(options->url ? options->url : "redis://127.0.0.1"),
                        err) ||
        (config->url.tls && !load_tls(config, options, err)) ||
        !choose_credentials(config, options, err)) {
        pat__config_release(config);
        return NULL;
    }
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
    config->on_operation = options->on_operation;
    config->operation_arg = options->operation_arg;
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
    pat__tls_context_release(config->tls);
    pat__url_clear(&config->url);
    pat__credentials_release(config->server);
    pat__credentials_release(config->sentinel);
    free(config);
}
