#include "request.h"

static void free_request(void *data) {
    const ngx_patterns_request *const request = data;
    for (ngx_patterns_lookup *lookup = request->lookups; lookup; lookup = lookup->next)
        pat_session_clear(&lookup->session);
}

/* A redirect clears a module's context, and a subrequest has its own. The pool stays the same. */
ngx_patterns_request *ngx_patterns_request_find(ngx_http_request_t *r) {
    for (const ngx_pool_cleanup_t *cleanup = r->pool->cleanup; cleanup; cleanup = cleanup->next)
        if (cleanup->handler == free_request)
            return cleanup->data;
    return NULL;
}

ngx_patterns_request *ngx_patterns_request_get(ngx_http_request_t *r) {
    ngx_patterns_request *request = ngx_patterns_request_find(r);
    if (request)
        return request;
    const ngx_patterns_main_conf *const conf =
        ngx_http_get_module_main_conf(r, ngx_http_patterns_module);
    bool *const charged = ngx_pcalloc(r->pool, conf->zones.nelts * sizeof *charged);
    ngx_pool_cleanup_t *const cleanup = ngx_pool_cleanup_add(r->pool, sizeof *request);
    if (!charged || !cleanup)
        return NULL;
    request = cleanup->data;
    *request = (ngx_patterns_request){.charged = charged};
    cleanup->handler = free_request;
    return request;
}

/* nginx has no constant strings, but does not write to a header's. */
static ngx_str_t borrow(pat_str text) {
    return (ngx_str_t){text.len, (u_char *)(uintptr_t)text.ptr};
}

bool ngx_patterns_add_header(ngx_http_request_t *r, pat_str name, pat_str value) {
    ngx_table_elt_t *const header = ngx_list_push(&r->headers_out.headers);
    if (header)
        *header = (ngx_table_elt_t){.hash = 1, .key = borrow(name), .value = borrow(value)};
    return header != NULL;
}

ngx_int_t ngx_patterns_http_status(pat_status status) {
    const bool is_outage = status == PAT_EUNAVAILABLE || status == PAT_EINDOUBT ||
                           status == PAT_EOVERLOADED || status == PAT_EFULL;
    return is_outage ? NGX_HTTP_SERVICE_UNAVAILABLE : NGX_HTTP_INTERNAL_SERVER_ERROR;
}
