/* The module's configuration. Names start with ngx_patterns_, since nginx loads all modules into
 * one namespace. */
#ifndef NGX_PATTERNS_MODULE_H
#define NGX_PATTERNS_MODULE_H

#include <ngx_config.h>
#include <ngx_core.h>
#include <ngx_http.h>

#include <patterns/client.h>
#include <patterns/cookie.h>
#include <patterns/ratelimit.h>
#include <patterns/session.h>

extern ngx_module_t ngx_http_patterns_module;

/* A file that the master process has read. path is NULL if none was named. */
typedef struct {
    const char *path;
    ngx_str_t content;
} ngx_patterns_file;

/* patterns_server. The tls_ paths in options are not set. */
typedef struct {
    pat_client_options options;
    ngx_patterns_file password, sentinel_password, tls_ca, tls_cert, tls_key;
} ngx_patterns_server;

/* What zones and stores start with. A location may name one before it is defined. */
typedef struct {
    const char *name;
    ngx_uint_t index; /* Among those of its kind. */
    bool is_defined;
    const u_char *file; /* Where it was first named. */
    ngx_uint_t line;
} ngx_patterns_definition;

typedef enum { NGX_PATTERNS_DENY, NGX_PATTERNS_ALLOW, NGX_PATTERNS_FALLBACK } ngx_patterns_outage;

/* patterns_limit_zone */
typedef struct {
    ngx_patterns_definition definition;
    pat_ratelimit_options options;
    ngx_http_complex_value_t key;
    ngx_patterns_outage outage;
    int64_t deny_cache_size, fallback_size;
    pat_ratelimit *limiter;
} ngx_patterns_zone;

/* patterns_session_store */
typedef struct {
    ngx_patterns_definition definition;
    pat_sessions_options options;
    pat_cookie_options cookie;
    pat_sessions *sessions;
} ngx_patterns_store;

/* patterns_limit */
typedef struct {
    const ngx_patterns_zone *zone;
    int64_t cost;
} ngx_patterns_limit;

typedef struct {
    ngx_patterns_server *server;
    ngx_array_t zones, stores; /* Of pointers. */
} ngx_patterns_main_conf;

typedef struct {
    ngx_array_t *limits; /* Of ngx_patterns_limit, or NULL. */
    ngx_int_t limit_status;
    ngx_uint_t header_styles; /* Of pat_header_style. */
    ngx_flag_t dry_run;
    const ngx_patterns_store *store; /* Or NULL. */
    bool requires_login;
} ngx_patterns_loc_conf;

static inline pat_str ngx_patterns_str(ngx_str_t text) {
    return (pat_str){(const char *)text.data, text.len};
}

#endif
