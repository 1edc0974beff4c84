#include "session.h"

ngx_patterns_lookup *ngx_patterns_lookup_find(ngx_http_request_t *r) {
    const ngx_patterns_loc_conf *const conf =
        ngx_http_get_module_loc_conf(r, ngx_http_patterns_module);
    const ngx_patterns_request *const request = ngx_patterns_request_find(r);
    ngx_patterns_lookup *lookup = request ? request->lookups : NULL;
    while (lookup && conf->store && lookup->store != conf->store)
        lookup = lookup->next;
    return lookup;
}

/* It walks all headers, because nginx's own list of cookies differs between versions. */
static pat_str find_id(ngx_http_request_t *r, const pat_cookie_options *cookie) {
    static ngx_str_t name = ngx_string("Cookie");
    pat_str id = {0};
    for (const ngx_list_part_t *part = &r->headers_in.headers.part; part; part = part->next) {
        const ngx_table_elt_t *const headers = part->elts;
        for (ngx_uint_t i = 0; i < part->nelts && !id.ptr; i++)
            if (headers[i].key.len == name.len &&
                ngx_strncasecmp(headers[i].key.data, name.data, name.len) == 0)
                id = pat_cookie_session_id(cookie, ngx_patterns_str(headers[i].value));
    }
    return id;
}

ngx_patterns_lookup *ngx_patterns_lookup_begin(ngx_http_request_t *r,
                                               ngx_patterns_request *request) {
    ngx_patterns_lookup *lookup = ngx_patterns_lookup_find(r);
    if (lookup)
        return lookup;
    const ngx_patterns_loc_conf *const conf =
        ngx_http_get_module_loc_conf(r, ngx_http_patterns_module);
    lookup = ngx_palloc(r->pool, sizeof *lookup);
    if (!lookup)
        return NULL;
    *lookup = (ngx_patterns_lookup){.store = conf->store,
                                    .unread_id = find_id(r, &conf->store->cookie),
                                    .next = request->lookups};
    return request->lookups = lookup;
}

/* The upstream's headers come later, so a cookie that it sets or deletes prevails. */
static bool send_cookie(ngx_http_request_t *r, const ngx_patterns_lookup *lookup) {
    char *const cookie = ngx_pnalloc(r->pool, NGX_PATTERNS_COOKIE_SIZE);
    return cookie &&
           pat_cookie_set(&lookup->store->cookie, lookup->session.id, cookie,
                          NGX_PATTERNS_COOKIE_SIZE, NULL) == PAT_OK &&
           /* A shared cache must not hand this response to somebody else. */
           ngx_patterns_add_header(r, pat_cstr("Cache-Control"), pat_cstr("private")) &&
           ngx_patterns_add_header(r, pat_cstr("Set-Cookie"), pat_cstr(cookie));
}

bool ngx_patterns_lookup_end(ngx_http_request_t *r, ngx_patterns_lookup *lookup, pat_status status,
                             pat_session *session) {
    lookup->unread_id = (pat_str){0};
    lookup->status = status;
    lookup->session = *session;
    *session = (pat_session){0};
    return !lookup->session.id_changed || send_cookie(r, lookup);
}

ngx_int_t ngx_patterns_check_login(ngx_http_request_t *r) {
    const ngx_patterns_lookup *const lookup = ngx_patterns_lookup_find(r);
    if (lookup && lookup->status != PAT_OK)
        return ngx_patterns_http_status(lookup->status);
    return lookup && lookup->session.user.len > 0 ? NGX_OK : NGX_HTTP_UNAUTHORIZED;
}
