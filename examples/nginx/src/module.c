/* The module as nginx sees it: its directives, how they are inherited, and its hooks. */
#include "client.h"
#include "directives.h"
#include "phases.h"
#include "variables.h"

#define IN_HTTP(arguments) \
    .type = NGX_HTTP_MAIN_CONF | (arguments), .conf = NGX_HTTP_MAIN_CONF_OFFSET
#define ANYWHERE(arguments)                                                                  \
    .type = NGX_HTTP_MAIN_CONF | NGX_HTTP_SRV_CONF | NGX_HTTP_LOC_CONF | NGX_HTTP_LMT_CONF | \
            (arguments),                                                                     \
    .conf = NGX_HTTP_LOC_CONF_OFFSET

static ngx_conf_num_bounds_t error_statuses = {ngx_conf_check_num_bounds, 400, 599};

static ngx_command_t commands[] = {
    {ngx_string("patterns_server"), IN_HTTP(NGX_CONF_1MORE), .set = ngx_patterns_server_directive},
    {ngx_string("patterns_limit_zone"), IN_HTTP(NGX_CONF_1MORE),
     .set = ngx_patterns_limit_zone_directive},
    {ngx_string("patterns_limit"), ANYWHERE(NGX_CONF_1MORE), .set = ngx_patterns_limit_directive},
    {ngx_string("patterns_limit_status"), ANYWHERE(NGX_CONF_TAKE1), .set = ngx_conf_set_num_slot,
     .offset = offsetof(ngx_patterns_loc_conf, limit_status), .post = &error_statuses},
    {ngx_string("patterns_limit_headers"), ANYWHERE(NGX_CONF_TAKE12),
     .set = ngx_patterns_limit_headers_directive},
    {ngx_string("patterns_limit_dry_run"), ANYWHERE(NGX_CONF_FLAG), .set = ngx_conf_set_flag_slot,
     .offset = offsetof(ngx_patterns_loc_conf, dry_run)},
    {ngx_string("patterns_session_store"), IN_HTTP(NGX_CONF_1MORE),
     .set = ngx_patterns_session_store_directive},
    {ngx_string("patterns_session_field"), IN_HTTP(NGX_CONF_TAKE2),
     .set = ngx_patterns_session_field_directive},
    {ngx_string("patterns_session"), ANYWHERE(NGX_CONF_TAKE12),
     .set = ngx_patterns_session_directive},
    ngx_null_command};

static void *create_main_conf(ngx_conf_t *cf) {
    ngx_patterns_main_conf *const conf = ngx_pcalloc(cf->pool, sizeof *conf);
    if (!conf || ngx_array_init(&conf->zones, cf->pool, 4, sizeof(void *)) != NGX_OK ||
        ngx_array_init(&conf->stores, cf->pool, 1, sizeof(void *)) != NGX_OK)
        return NULL;
    return conf;
}

static char *check_main_conf(ngx_conf_t *cf, void *data) {
    const ngx_patterns_main_conf *const conf = data;
    if (!ngx_patterns_all_defined(cf, &conf->zones, "patterns_limit_zone") ||
        !ngx_patterns_all_defined(cf, &conf->stores, "patterns_session_store"))
        return NGX_CONF_ERROR;
    if (!conf->server && conf->zones.nelts + conf->stores.nelts > 0) {
        ngx_log_error(NGX_LOG_EMERG, cf->log, 0,
                      "limits and sessions need a patterns_server directive in the http block");
        return NGX_CONF_ERROR;
    }
    return NGX_CONF_OK;
}

static void *create_loc_conf(ngx_conf_t *cf) {
    ngx_patterns_loc_conf *const conf = ngx_palloc(cf->pool, sizeof *conf);
    if (conf)
        *conf = (ngx_patterns_loc_conf){.limits = NGX_CONF_UNSET_PTR,
                                        .limit_status = NGX_CONF_UNSET,
                                        .header_styles = NGX_CONF_UNSET_UINT,
                                        .dry_run = NGX_CONF_UNSET,
                                        .store = NGX_CONF_UNSET_PTR};
    return conf;
}

static char *merge_loc_conf(ngx_conf_t *cf, void *parent, void *child) {
    const ngx_patterns_loc_conf *const outer = parent;
    ngx_patterns_loc_conf *const conf = child;
    if (conf->store == NGX_CONF_UNSET_PTR)
        conf->requires_login = outer->requires_login;
    ngx_conf_merge_ptr_value(conf->store, outer->store, NULL);
    ngx_conf_merge_ptr_value(conf->limits, outer->limits, NULL);
    ngx_conf_merge_value(conf->limit_status, outer->limit_status, NGX_HTTP_TOO_MANY_REQUESTS);
    ngx_conf_merge_uint_value(conf->header_styles, outer->header_styles, 0);
    ngx_conf_merge_value(conf->dry_run, outer->dry_run, 0);
    return ngx_patterns_costs_fit(cf, conf->limits) ? NGX_CONF_OK : NGX_CONF_ERROR;
}

static ngx_http_module_t hooks = {.preconfiguration = ngx_patterns_add_variables,
                                  .postconfiguration = ngx_patterns_add_handlers,
                                  .create_main_conf = create_main_conf,
                                  .init_main_conf = check_main_conf,
                                  .create_loc_conf = create_loc_conf,
                                  .merge_loc_conf = merge_loc_conf};

ngx_module_t ngx_http_patterns_module = {NGX_MODULE_V1,
                                         .ctx = &hooks,
                                         .commands = commands,
                                         .type = NGX_HTTP_MODULE,
                                         .init_process = ngx_patterns_client_open,
                                         .exit_process = ngx_patterns_client_close};
