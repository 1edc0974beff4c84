#include "variables.h"

#include "session.h"

/* A variable's length has 28 bits, and escaping may triple the text. */
enum { LONGEST_TEXT = (1 << 28) / 3 };

/* HTTP drops spaces at the ends of a value, which would make "admin " the same user as "admin". */
static bool needs_escape(pat_str text, size_t index) {
    const unsigned char byte = (unsigned char)text.ptr[index];
    return byte < ' ' || byte > '~' || byte == '%' ||
           (byte == ' ' && (index == 0 || index == text.len - 1));
}

/* Gives value a percent-escaped copy of text: it cannot break out of a header, and different texts
 * stay different. A NULL text leaves the variable unset. */
static ngx_int_t set_value(ngx_http_request_t *r, ngx_http_variable_value_t *value, pat_str text) {
    *value = (ngx_http_variable_value_t){.not_found = 1, .no_cacheable = 1};
    if (!text.ptr)
        return NGX_OK;
    u_char *const copy = text.len <= LONGEST_TEXT ? ngx_pnalloc(r->pool, 3 * text.len) : NULL;
    if (!copy)
        return NGX_ERROR;
    u_char *end = copy;
    for (size_t i = 0; i < text.len; i++)
        if (needs_escape(text, i))
            end = ngx_sprintf(end, "%%%02Xd", (unsigned char)text.ptr[i]);
        else
            *end++ = (u_char)text.ptr[i];
    *value = (ngx_http_variable_value_t){
        .len = (size_t)(end - copy) & 0xfffffff, .valid = 1, .no_cacheable = 1, .data = copy};
    return NGX_OK;
}

static const ngx_patterns_lookup *use_lookup(ngx_http_request_t *r) {
    const ngx_patterns_lookup *const lookup = ngx_patterns_lookup_find(r);
    if (lookup && (lookup->unread_id.ptr || lookup->status != PAT_OK))
        ngx_patterns_request_find(r)->missed_session = true;
    return lookup;
}

static const pat_session *use_session(ngx_http_request_t *r) {
    static const pat_session none;
    const ngx_patterns_lookup *const lookup = use_lookup(r);
    return lookup ? &lookup->session : &none;
}

static ngx_int_t get_member(ngx_http_request_t *r, ngx_http_variable_value_t *value,
                            uintptr_t offset) {
    return set_value(r, value, *(const pat_str *)((const char *)use_session(r) + offset));
}

static ngx_int_t get_field(ngx_http_request_t *r, ngx_http_variable_value_t *value,
                           uintptr_t name) {
    return set_value(r, value, pat_session_field(use_session(r), (const char *)name));
}

static ngx_int_t get_session_status(ngx_http_request_t *r, ngx_http_variable_value_t *value,
                                    uintptr_t unused) {
    (void)unused;
    const ngx_patterns_lookup *const lookup = use_lookup(r);
    const char *const status = !lookup || lookup->unread_id.ptr ? NULL
                               : lookup->status != PAT_OK       ? "FAILED"
                               : !lookup->session.found         ? "NONE"
                               : lookup->session.user.len == 0  ? "ANONYMOUS"
                                                                : "USER";
    return set_value(r, value, pat_cstr(status));
}

static ngx_int_t get_limit_status(ngx_http_request_t *r, ngx_http_variable_value_t *value,
                                  uintptr_t unused) {
    (void)unused;
    static const char *const names[] = {[NGX_PATTERNS_PASSED] = "PASSED",
                                        [NGX_PATTERNS_DEGRADED] = "DEGRADED",
                                        [NGX_PATTERNS_FAILED] = "FAILED",
                                        [NGX_PATTERNS_REJECTED_DRY_RUN] = "REJECTED_DRY_RUN",
                                        [NGX_PATTERNS_REJECTED] = "REJECTED"};
    const ngx_patterns_request *const request = ngx_patterns_request_find(r);
    return set_value(r, value, pat_cstr(request ? names[request->result] : NULL));
}

static ngx_int_t get_rejected_by(ngx_http_request_t *r, ngx_http_variable_value_t *value,
                                 uintptr_t unused) {
    (void)unused;
    const ngx_patterns_request *const request = ngx_patterns_request_find(r);
    const ngx_patterns_zone *const zone = request ? request->rejected_by : NULL;
    return set_value(r, value, pat_cstr(zone ? zone->definition.name : NULL));
}

static ngx_int_t get_address(ngx_http_request_t *r, ngx_http_variable_value_t *value,
                             uintptr_t unused) {
    (void)unused;
    pat_address_text text;
    return set_value(r, value, pat_address_subject(r->connection->sockaddr, &text));
}

static bool add_variable(ngx_conf_t *cf, ngx_str_t name, ngx_http_get_variable_pt get,
                         uintptr_t data) {
    ngx_http_variable_t *const variable =
        ngx_http_add_variable(cf, &name, NGX_HTTP_VAR_NOCACHEABLE);
    if (!variable)
        return false;
    /* nginx hands out an existing variable if that may be assigned, as those of set and map may. */
    if (variable->flags & NGX_HTTP_VAR_CHANGEABLE) {
        ngx_conf_log_error(NGX_LOG_EMERG, cf, 0, "the duplicate \"%V\" variable", &name);
        return false;
    }
    variable->get_handler = get;
    variable->data = data;
    return true;
}

ngx_int_t ngx_patterns_add_variables(ngx_conf_t *cf) {
    static const struct {
        ngx_str_t name;
        ngx_http_get_variable_pt get;
        uintptr_t data;
    } variables[] = {
        {ngx_string("patterns_user"), get_member, offsetof(pat_session, user)},
        {ngx_string("patterns_csrf_token"), get_member, offsetof(pat_session, csrf_token)},
        {ngx_string("patterns_session_handle"), get_member, offsetof(pat_session, handle)},
        {ngx_string("patterns_session_status"), get_session_status, 0},
        {ngx_string("patterns_limit_status"), get_limit_status, 0},
        {ngx_string("patterns_rejected_by"), get_rejected_by, 0},
        {ngx_string("patterns_address"), get_address, 0}};
    for (size_t i = 0; i < sizeof variables / sizeof *variables; i++)
        if (!add_variable(cf, variables[i].name, variables[i].get, variables[i].data))
            return NGX_ERROR;
    return NGX_OK;
}

char *ngx_patterns_session_field_directive(ngx_conf_t *cf, ngx_command_t *command, void *conf) {
    (void)command;
    (void)conf;
    const ngx_str_t word = ((ngx_str_t *)cf->args->elts)[1];
    if (word.data[0] != '$')
        return ngx_patterns_refuse(cf, "a variable must come first, as in: $role role");
    const ngx_str_t name = {word.len - 1, word.data + 1};
    return add_variable(cf, name, get_field, (uintptr_t)ngx_patterns_word(cf, 2)) ? NGX_CONF_OK
                                                                                  : NGX_CONF_ERROR;
}
