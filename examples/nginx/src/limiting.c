#include "limiting.h"

#include "log.h"
#include "session.h"

/* Room for header values: for all that show one limit, and for each limit in the draft's two lists,
 * where a byte of its name may take three. */
enum { HEADER_ROOM = 128, HEADER_ROOM_PER_LIMIT = 128, HEADER_ROOM_PER_NAME_BYTE = 6 };

static void note_result(ngx_patterns_request *request, ngx_patterns_result result) {
    request->result = ngx_max(request->result, result);
}

static ngx_int_t fail(const ngx_patterns_loc_conf *conf, ngx_patterns_request *request,
                      pat_status status) {
    note_result(request, NGX_PATTERNS_FAILED);
    return conf->dry_run ? 0 : ngx_patterns_http_status(status);
}

static void pass_degraded(ngx_http_request_t *r, ngx_patterns_request *request) {
    note_result(request, NGX_PATTERNS_DEGRADED);
    ngx_patterns_log_degraded(r->connection->log);
}

/* Evaluates a key while the session is unknown, and returns NGX_AGAIN if the key depends on it. A
 * map would remember what it made of the missing value, so the cached variables are put back. */
static ngx_int_t try_key(ngx_http_request_t *r, ngx_patterns_request *request,
                         ngx_http_complex_value_t *template, ngx_str_t *key) {
    const ngx_http_core_main_conf_t *const core =
        ngx_http_get_module_main_conf(r, ngx_http_core_module);
    const size_t size = core->variables.nelts * sizeof *r->variables;
    void *const saved = ngx_palloc(r->pool, size);
    if (!saved)
        return NGX_ERROR;
    memcpy(saved, r->variables, size);
    request->missed_session = false;
    if (ngx_http_complex_value(r, template, key) != NGX_OK)
        return NGX_ERROR;
    if (!request->missed_session)
        return NGX_OK;
    memcpy(r->variables, saved, size);
    return NGX_AGAIN;
}

ngx_int_t ngx_patterns_limits_plan(ngx_http_request_t *r, ngx_patterns_request *request,
                                   ngx_patterns_charges *charges) {
    const ngx_patterns_loc_conf *const conf =
        ngx_http_get_module_loc_conf(r, ngx_http_patterns_module);
    const ngx_patterns_lookup *const lookup = ngx_patterns_lookup_find(r);
    const bool is_unread = lookup && lookup->unread_id.ptr;
    const pat_status session_status = lookup ? lookup->status : PAT_OK;
    ngx_int_t refusal = 0;

    for (ngx_uint_t i = 0; conf->limits && i < conf->limits->nelts; i++) {
        const ngx_patterns_limit *const limit = (ngx_patterns_limit *)conf->limits->elts + i;
        if (request->charged[limit->zone->definition.index])
            continue;
        ngx_http_complex_value_t template = limit->zone->key;
        ngx_str_t key;
        const ngx_int_t rc = is_unread || session_status != PAT_OK
                                 ? try_key(r, request, &template, &key)
                                 : ngx_http_complex_value(r, &template, &key);
        if (rc == NGX_OK) {
            if (key.len > 0)
                ngx_patterns_charges_add(charges, limit, ngx_patterns_str(key));
        } else if (rc != NGX_AGAIN) {
            return NGX_HTTP_INTERNAL_SERVER_ERROR;
        } else if (is_unread) {
            charges->count = charges->batch_count = 0;
            return 0;
        } else { /* The session's failure is this limit's too, or it would go unchecked. */
            request->charged[limit->zone->definition.index] = true;
            if (limit->zone->options.fail_open &&
                ngx_patterns_http_status(session_status) == NGX_HTTP_SERVICE_UNAVAILABLE)
                pass_degraded(r, request);
            else
                refusal = fail(conf, request, session_status);
        }
    }
    for (size_t i = 0; i < charges->count; i++)
        request->charged[charges->zones[i]->definition.index] = true;
    return refusal;
}

/* Removes the headers that an earlier location's limits set. */
static void remove_headers(ngx_http_request_t *r, ngx_str_t text) {
    for (ngx_list_part_t *part = &r->headers_out.headers.part; part; part = part->next) {
        ngx_table_elt_t *const headers = part->elts;
        for (ngx_uint_t i = 0; i < part->nelts; i++)
            if (headers[i].hash &&
                (uintptr_t)headers[i].value.data - (uintptr_t)text.data < text.len)
                headers[i].hash = 0;
    }
}

static bool set_headers(ngx_http_request_t *r, ngx_patterns_request *request,
                        const ngx_patterns_charges *charges, size_t decisive, unsigned styles) {
    pat_verdicts verdicts = {.count = charges->count, .decisive = decisive};
    size_t size = HEADER_ROOM;
    for (size_t i = 0; i < charges->count; i++) {
        verdicts.each[i] = charges->verdicts[i];
        size += HEADER_ROOM_PER_LIMIT +
                HEADER_ROOM_PER_NAME_BYTE * strlen(charges->zones[i]->options.policy);
    }
    char *const text = ngx_pnalloc(r->pool, size);
    pat_headers headers;
    if (!text || pat_ratelimit_headers_all(charges->list, &verdicts, styles, text, size, &headers,
                                           NULL) != PAT_OK)
        return false;
    if (request->header_text.len > 0)
        remove_headers(r, request->header_text);
    request->header_text = (ngx_str_t){size, (u_char *)text};
    for (size_t i = 0; i < headers.count; i++)
        if (!ngx_patterns_add_header(r, headers.fields[i].name, headers.fields[i].value))
            return false;
    return true;
}

/* The key stays out of the log, since it may be a secret. */
static void reject(ngx_http_request_t *r, ngx_patterns_request *request,
                   const ngx_patterns_zone *zone, bool dry_run) {
    note_result(request, dry_run ? NGX_PATTERNS_REJECTED_DRY_RUN : NGX_PATTERNS_REJECTED);
    request->rejected_by = zone;
    ngx_log_error(NGX_LOG_INFO, r->connection->log, 0, "patterns: rejected by \"%s\"%s",
                  zone->definition.name, dry_run ? " in a dry run" : "");
}

ngx_int_t ngx_patterns_limits_apply(ngx_http_request_t *r, ngx_patterns_request *request,
                                    const ngx_patterns_charges *charges) {
    const ngx_patterns_loc_conf *const conf =
        ngx_http_get_module_loc_conf(r, ngx_http_patterns_module);
    const size_t decisive = ngx_patterns_charges_decisive(charges);
    const bool allowed = charges->verdicts[decisive].allowed;
    if (allowed && charges->failure != PAT_OK)
        return fail(conf, request, charges->failure);

    /* The limits of an error page do not replace the headers of the rejection that led to it. */
    const bool has_headers =
        !conf->dry_run &&
        (!allowed || (conf->header_styles && request->result != NGX_PATTERNS_REJECTED));
    if (has_headers && !set_headers(r, request, charges, decisive, (unsigned)conf->header_styles))
        return NGX_HTTP_INTERNAL_SERVER_ERROR;
    if (!allowed) {
        reject(r, request, charges->zones[decisive], conf->dry_run);
        return conf->dry_run ? 0 : conf->limit_status;
    }
    bool degraded = false;
    for (size_t i = 0; i < charges->count; i++)
        degraded |= charges->verdicts[i].degraded;
    if (degraded)
        pass_degraded(r, request);
    else
        note_result(request, NGX_PATTERNS_PASSED);
    return 0;
}
