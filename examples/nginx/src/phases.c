/* Redis is asked in the preaccess phase, so that "satisfy any" cannot skip a limit. A login is
 * required in the access phase, so that "satisfy any" can accept something else in its place. */
#include "phases.h"

#include "check.h"
#include "limiting.h"
#include "session.h"

/* A subrequest asks Redis nothing. nginx skips its access phase, which would make a location that
 * requires a login say yes to every auth_request. So that is checked here, unless another access
 * check could have taken its place. */
static ngx_int_t check_subrequest(ngx_http_request_t *r, const ngx_patterns_loc_conf *conf) {
    const ngx_http_core_loc_conf_t *const core =
        ngx_http_get_module_loc_conf(r, ngx_http_core_module);
    if (!conf->requires_login || core->satisfy == NGX_HTTP_SATISFY_ANY)
        return NGX_DECLINED;
    const ngx_int_t rc = ngx_patterns_check_login(r);
    return rc == NGX_OK ? NGX_DECLINED : rc;
}

/* Runs again after each check and each internal redirect, until nothing is left to ask. */
static ngx_int_t on_preaccess(ngx_http_request_t *r) {
    const ngx_patterns_loc_conf *const conf =
        ngx_http_get_module_loc_conf(r, ngx_http_patterns_module);
    if (!conf->limits && !conf->store)
        return NGX_DECLINED;
    if (r != r->main)
        return check_subrequest(r, conf);
    ngx_patterns_request *const request = ngx_patterns_request_get(r);
    if (!request)
        return NGX_HTTP_INTERNAL_SERVER_ERROR;
    ngx_int_t refusal = request->refusal;
    request->refusal = 0;
    if (refusal)
        return refusal;

    ngx_patterns_lookup *const lookup = conf->store ? ngx_patterns_lookup_begin(r, request) : NULL;
    if (conf->store && !lookup)
        return NGX_HTTP_INTERNAL_SERVER_ERROR;
    ngx_patterns_charges_room room;
    ngx_patterns_charges charges = ngx_patterns_charges_in(&room);
    refusal = ngx_patterns_limits_plan(r, request, &charges);
    if (refusal)
        return refusal;
    const bool reads_session = lookup && lookup->unread_id.ptr;
    if (charges.count == 0 && !reads_session)
        return NGX_DECLINED;
    return ngx_patterns_check_start(r, request, &charges, reads_session ? lookup : NULL);
}

static ngx_int_t on_access(ngx_http_request_t *r) {
    const ngx_patterns_loc_conf *const conf =
        ngx_http_get_module_loc_conf(r, ngx_http_patterns_module);
    return conf->requires_login ? ngx_patterns_check_login(r) : NGX_DECLINED;
}

/* nginx runs a phase's handlers from the last to the first, so this one will run after all that it
 * has now. Then realip has set the address, limit_req has spared Redis what it refuses, and under
 * "satisfy any" an outage refuses only those whom nothing else admits. */
static bool run_last(ngx_array_t *handlers, ngx_http_handler_pt handler) {
    if (!ngx_array_push(handlers))
        return false;
    ngx_http_handler_pt *const all = handlers->elts;
    memmove(all + 1, all, (handlers->nelts - 1) * sizeof *all);
    all[0] = handler;
    return true;
}

ngx_int_t ngx_patterns_add_handlers(ngx_conf_t *cf) {
    ngx_http_core_main_conf_t *const core =
        ngx_http_conf_get_module_main_conf(cf, ngx_http_core_module);
    return run_last(&core->phases[NGX_HTTP_PREACCESS_PHASE].handlers, on_preaccess) &&
                   run_last(&core->phases[NGX_HTTP_ACCESS_PHASE].handlers, on_access)
               ? NGX_OK
               : NGX_ERROR;
}
