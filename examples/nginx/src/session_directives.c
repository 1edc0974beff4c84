/* The directives that define session stores and apply them to locations. */
#include "directives.h"
#include "parameters.h"
#include "session.h"

#define FIELD(member) .offset = offsetof(ngx_patterns_store, member)

static const ngx_patterns_choice same_sites[] = {{"lax", PAT_SAME_SITE_LAX},
                                                 {"strict", PAT_SAME_SITE_STRICT},
                                                 {"none", PAT_SAME_SITE_NONE},
                                                 {0}};

static const ngx_patterns_parameter parameters[] = {
    {"idle", ngx_patterns_read_time, FIELD(options.idle_ms), ngx_patterns_off},
    {"absolute", ngx_patterns_read_time, FIELD(options.absolute_ms), ngx_patterns_off},
    {"refresh_percent", ngx_patterns_read_int, FIELD(options.refresh_percent), ngx_patterns_off},
    {"jitter_percent", ngx_patterns_read_int, FIELD(options.jitter_percent), ngx_patterns_off},
    {"rotate", ngx_patterns_read_time, FIELD(options.rotate_ms), ngx_patterns_off},
    {"grace", ngx_patterns_read_time, FIELD(options.grace_ms), ngx_patterns_off},
    {"strict_logout", ngx_patterns_read_bool, FIELD(options.strict_logout), ngx_patterns_on_off},
    {"import_template", ngx_patterns_read_text, FIELD(options.import_template)},
    {"import_user_field", ngx_patterns_read_text, FIELD(options.import_user_field)},
    {"max_per_user", ngx_patterns_read_int, FIELD(options.max_per_user), ngx_patterns_off},
    {"keep_oldest", ngx_patterns_read_bool, FIELD(options.keep_oldest), ngx_patterns_on_off},
    {"max_bytes", ngx_patterns_read_positive, FIELD(options.max_bytes), ngx_patterns_off},
    {"cookie", ngx_patterns_read_text, FIELD(cookie.name)},
    {"cookie_path", ngx_patterns_read_text, FIELD(cookie.path)},
    {"cookie_domain", ngx_patterns_read_text, FIELD(cookie.domain)},
    {"cookie_max_age", ngx_patterns_read_time, FIELD(cookie.max_age_ms)},
    {"cookie_same_site", ngx_patterns_read_enum, FIELD(cookie.same_site), same_sites},
    {"cookie_secure", ngx_patterns_read_bool, FIELD(cookie.insecure), ngx_patterns_inverted},
    {"cookie_http_only", ngx_patterns_read_bool, FIELD(cookie.script_access),
     ngx_patterns_inverted},
    {0}};

static void free_store(void *data) {
    pat_sessions_free(((ngx_patterns_store *)data)->sessions);
}

char *ngx_patterns_session_store_directive(ngx_conf_t *cf, ngx_command_t *command, void *conf) {
    (void)command;
    ngx_patterns_main_conf *const main_conf = conf;
    ngx_patterns_store *const store =
        ngx_patterns_define(cf, &main_conf->stores, sizeof *store, free_store);
    if (!store || !ngx_patterns_read_parameters(cf, parameters, store))
        return NGX_CONF_ERROR;
    store->options.name = store->definition.name;

    pat_error err;
    char cookie[NGX_PATTERNS_COOKIE_SIZE];
    if (pat_cookie_delete(&store->cookie, cookie, sizeof cookie, &err) == PAT_OK)
        store->sessions = pat_sessions_new(&store->options, &err);
    return store->sessions ? NGX_CONF_OK : ngx_patterns_refuse(cf, "%s", err.message);
}

char *ngx_patterns_session_directive(ngx_conf_t *cf, ngx_command_t *command, void *conf) {
    (void)command;
    ngx_patterns_loc_conf *const location = conf;
    if (location->store != NGX_CONF_UNSET_PTR)
        return "is duplicate";
    const bool is_off = strcmp(ngx_patterns_word(cf, 1), "off") == 0;
    const char *const mode = cf->args->nelts > 2 ? ngx_patterns_word(cf, 2) : "";
    location->store = NULL;
    location->requires_login = strcmp(mode, "required") == 0;
    if (is_off)
        return cf->args->nelts == 2 ? NGX_CONF_OK
                                    : ngx_patterns_refuse(cf, "\"off\" must stand alone");
    if (!location->requires_login && strcmp(mode, "optional") != 0)
        return ngx_patterns_refuse(cf, "\"required\" or \"optional\" must follow the store's name");

    ngx_patterns_main_conf *const main_conf =
        ngx_http_conf_get_module_main_conf(cf, ngx_http_patterns_module);
    location->store = ngx_patterns_refer(cf, &main_conf->stores, sizeof *location->store);
    return location->store ? NGX_CONF_OK : NGX_CONF_ERROR;
}
