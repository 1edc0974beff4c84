#include "http.h"

#include "text.h"

#include <stdarg.h>
#include <stdlib.h>

enum {
    MAX_FORM_BYTES = 4096,
    MAX_FORM_FIELDS = 16,
    MAX_HEADERS = 16,
    MAX_CONNECTIONS = 256,
    IDLE_SECONDS = 30
};

struct http_exchange {
    struct MHD_Connection *connection;

    char form[MAX_FORM_BYTES + 1];
    size_t form_size;
    bool form_too_large;
    pat_field fields[MAX_FORM_FIELDS];
    size_t field_count;

    unsigned status;
    struct {
        const char *name;
        char *value;
    } headers[MAX_HEADERS];
    size_t header_count;
    bool header_lost;
    FILE *body;
    char *body_bytes;
    size_t body_size;
};

static pat_str lookup(const http_exchange *exchange, enum MHD_ValueKind kind, const char *name) {
    pat_str value = {0};
    MHD_lookup_connection_value_n(exchange->connection, kind, name, strlen(name), &value.ptr,
                                  &value.len);
    return value;
}

pat_str http_request_header(const http_exchange *exchange, const char *name) {
    return lookup(exchange, MHD_HEADER_KIND, name);
}

pat_str http_query(const http_exchange *exchange, const char *name) {
    return lookup(exchange, MHD_GET_ARGUMENT_KIND, name);
}

pat_str http_form(const http_exchange *exchange, const char *name) {
    for (size_t i = 0; i < exchange->field_count; i++)
        if (strcmp(exchange->fields[i].name.ptr, name) == 0)
            return exchange->fields[i].value;
    return (pat_str){0};
}

const struct sockaddr *http_peer(const http_exchange *exchange) {
    return MHD_get_connection_info(exchange->connection, MHD_CONNECTION_INFO_CLIENT_ADDRESS)
        ->client_addr;
}

void http_header(http_exchange *exchange, const char *name, const char *format, ...) {
    char *value;
    va_list args;
    va_start(args, format);
    if (exchange->header_count < MAX_HEADERS && vasprintf(&value, format, args) >= 0) {
        exchange->headers[exchange->header_count].name = name;
        exchange->headers[exchange->header_count++].value = value;
    } else {
        exchange->header_lost = true;
    }
    va_end(args);
}

FILE *http_respond(http_exchange *exchange, unsigned status, const char *content_type) {
    exchange->status = status;
    http_header(exchange, "Content-Type", "%s", content_type);
    http_header(exchange, "X-Content-Type-Options", "nosniff");
    http_header(exchange, "Cache-Control", "no-store");
    return exchange->body;
}

void http_fail(http_exchange *exchange, unsigned status, const char *message) {
    FILE *out = http_respond(exchange, status, "application/json");
    fputs("{\"error\":", out);
    text_write_json(out, pat_cstr(message));
    fputs("}\n", out);
}

static http_exchange *exchange_new(struct MHD_Connection *connection) {
    http_exchange *exchange = calloc(1, sizeof *exchange);
    if (!exchange)
        return NULL;
    exchange->connection = connection;
    exchange->body = open_memstream(&exchange->body_bytes, &exchange->body_size);
    if (!exchange->body) {
        free(exchange);
        return NULL;
    }
    return exchange;
}

static void on_completed(void *arg, struct MHD_Connection *connection, void **state,
                         enum MHD_RequestTerminationCode reason) {
    (void)arg, (void)connection, (void)reason;
    http_exchange *exchange = *state;
    if (!exchange)
        return;
    for (size_t i = 0; i < exchange->header_count; i++)
        free(exchange->headers[i].value);
    fclose(exchange->body);
    free(exchange->body_bytes);
    free(exchange);
    *state = NULL;
}

static void receive_form(http_exchange *exchange, const char *bytes, size_t size) {
    if (size > MAX_FORM_BYTES - exchange->form_size) {
        exchange->form_too_large = true;
        return;
    }
    memcpy(exchange->form + exchange->form_size, bytes, size);
    exchange->form_size += size;
}

static pat_str decode(char *encoded) {
    for (char *plus = encoded; (plus = strchr(plus, '+'));)
        *plus = ' ';
    return (pat_str){encoded, MHD_http_unescape(encoded)};
}

/* Splits the URL-encoded body in place. Returns false if it is too large. */
static bool parse_form(http_exchange *exchange) {
    char *rest = exchange->form;
    while (rest && exchange->field_count < MAX_FORM_FIELDS) {
        char *value = strsep(&rest, "&");
        char *name = strsep(&value, "=");
        if (value)
            exchange->fields[exchange->field_count++] = (pat_field){decode(name), decode(value)};
    }
    return !rest && !exchange->form_too_large;
}

/* This guards the login form, which has no session and so no CSRF token. */
static bool is_cross_origin(const http_exchange *exchange) {
    const pat_str site = http_request_header(exchange, "Sec-Fetch-Site");
    return site.len > 0 && strcmp(site.ptr, "same-origin") != 0 && strcmp(site.ptr, "none") != 0;
}

static void dispatch(const http_site *site, http_exchange *exchange, const char *method,
                     const char *path) {
    const http_route *route = site->routes;
    while (route->path && strcmp(route->path, path) != 0)
        route++;

    if (!route->path) {
        http_fail(exchange, MHD_HTTP_NOT_FOUND, "There is no such page.");
    } else if (strcmp(route->method, strcmp(method, "HEAD") == 0 ? "GET" : method) != 0) {
        http_header(exchange, "Allow", "%s", route->method);
        http_fail(exchange, MHD_HTTP_METHOD_NOT_ALLOWED, "This page takes another method.");
    } else if (strcmp(method, "POST") == 0 && is_cross_origin(exchange)) {
        http_fail(exchange, MHD_HTTP_FORBIDDEN, "The request came from another site.");
    } else if (!parse_form(exchange)) {
        http_fail(exchange, MHD_HTTP_CONTENT_TOO_LARGE, "The form is too large.");
    } else {
        route->handle(exchange, site->arg);
    }
}

/* MHD_NO drops the connection, which is all that is left to do without memory. */
static enum MHD_Result send_response(http_exchange *exchange) {
    if (exchange->header_lost || fflush(exchange->body) != 0 || ferror(exchange->body))
        return MHD_NO;
    struct MHD_Response *response = MHD_create_response_from_buffer(
        exchange->body_size, exchange->body_bytes, MHD_RESPMEM_MUST_COPY);
    if (!response)
        return MHD_NO;

    enum MHD_Result result = MHD_YES;
    for (size_t i = 0; i < exchange->header_count && result == MHD_YES; i++)
        result = MHD_add_response_header(response, exchange->headers[i].name,
                                         exchange->headers[i].value);
    if (result == MHD_YES)
        result = MHD_queue_response(exchange->connection, exchange->status, response);
    MHD_destroy_response(response);
    return result;
}

/* Called for the headers, then for each piece of the body, then once more. */
static enum MHD_Result on_request(void *site, struct MHD_Connection *connection, const char *path,
                                  const char *method, const char *version, const char *upload,
                                  size_t *upload_size, void **state) {
    (void)version;
    http_exchange *exchange = *state;
    if (!exchange) {
        *state = exchange_new(connection);
        return *state ? MHD_YES : MHD_NO;
    }
    if (*upload_size > 0) {
        receive_form(exchange, upload, *upload_size);
        *upload_size = 0;
        return MHD_YES;
    }
    dispatch(site, exchange, method, path);
    return send_response(exchange);
}

struct MHD_Daemon *http_start(http_site *site, const struct sockaddr *address) {
    unsigned flags = MHD_USE_THREAD_PER_CONNECTION | MHD_USE_POLL_INTERNAL_THREAD | MHD_USE_ITC |
                     MHD_USE_ERROR_LOG;
    if (address->sa_family == AF_INET6)
        flags |= MHD_USE_IPv6;
    struct MHD_OptionItem limits[] = {
        {MHD_OPTION_CONNECTION_LIMIT, MAX_CONNECTIONS, NULL},
        {MHD_OPTION_CONNECTION_TIMEOUT, IDLE_SECONDS, NULL},
        {MHD_OPTION_END, 0, NULL},
    };
    return MHD_start_daemon(flags, 0, NULL, NULL, on_request, site, MHD_OPTION_SOCK_ADDR, address,
                            MHD_OPTION_NOTIFY_COMPLETED, on_completed, NULL, MHD_OPTION_ARRAY,
                            limits, MHD_OPTION_END);
}
