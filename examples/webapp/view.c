#include "view.h"

#include "text.h"

#include <inttypes.h>
#include <math.h>

enum { HEADER_BYTES = 256 };

/* This backend speaks plain HTTP. Behind HTTPS, leave the options zeroed. */
static const pat_cookie_options cookie = {.insecure = true};

static const unsigned char page[] = {
#include "page.html.h"
};

void view_page(http_exchange *exchange) {
    fwrite(page, 1, sizeof page, http_respond(exchange, MHD_HTTP_OK, "text/html; charset=utf-8"));
}

static void write_place(FILE *out, int64_t rank, double score) {
    fprintf(out, "\"rank\":%" PRId64 ",\"score\":", rank);
    if (isfinite(score))
        fprintf(out, "%.17g", score);
    else
        fputs("null", out); /* Another program may store inf, which JSON cannot represent. */
}

static void write_standing(FILE *out, const pat_standing *standing) {
    if (!standing->found) {
        fputs("null", out);
        return;
    }
    fputc('{', out);
    write_place(out, standing->rank, standing->score);
    fprintf(out, ",\"of\":%" PRId64 "}", standing->total);
}

static void write_top(FILE *out, const pat_page *top) {
    fputc('[', out);
    for (size_t i = 0; i < top->count; i++) {
        fputs(i == 0 ? "{\"name\":" : ",{\"name\":", out);
        text_write_json(out, top->entries[i].member);
        fputc(',', out);
        write_place(out, top->entries[i].rank, top->entries[i].score);
        fputc('}', out);
    }
    fputc(']', out);
}

void view_visit(http_exchange *exchange, const visit *v) {
    FILE *out = http_respond(exchange, MHD_HTTP_OK, "application/json");
    fputs("{\"user\":", out);
    if (v->session.found) {
        text_write_json(out, v->session.user);
        fputs(",\"csrf\":", out);
        text_write_json(out, v->session.csrf_token);
    } else {
        fputs("null", out);
    }
    if (v->points > 0)
        fprintf(out, ",\"points\":%d", v->points);
    fputs(",\"standing\":", out);
    write_standing(out, &v->standing);
    fputs(",\"top\":", out);
    write_top(out, &v->top);
    fputs("}\n", out);
}

void view_devices(http_exchange *exchange, const visit *v) {
    FILE *out = http_respond(exchange, MHD_HTTP_OK, "application/json");
    fputs("{\"devices\":[", out);
    for (size_t i = 0; i < v->devices.count; i++) {
        const pat_session *device = &v->devices.sessions[i];
        fputs(i == 0 ? "{\"handle\":" : ",{\"handle\":", out);
        text_write_json(out, device->handle);
        fputs(",\"agent\":", out);
        text_write_json(out, pat_session_field(device, "agent"));
        fprintf(out, ",\"created\":%" PRId64 ",\"renewed\":%" PRId64 ",\"current\":%s}",
                device->created_ms, device->renewed_ms,
                strcmp(device->handle.ptr, v->session.handle.ptr) == 0 ? "true" : "false");
    }
    fputs("]}\n", out);
}

void view_limit(http_exchange *exchange, const pat_ratelimit *limiter, const pat_verdict *verdict) {
    char buffer[HEADER_BYTES];
    pat_headers headers;
    if (pat_ratelimit_headers(limiter, verdict, PAT_HEADERS_DRAFT_10, buffer, sizeof buffer,
                              &headers, NULL) != PAT_OK)
        return;
    for (size_t i = 0; i < headers.count; i++)
        http_header(exchange, headers.fields[i].name.ptr, "%s", headers.fields[i].value.ptr);
}

void view_failure(http_exchange *exchange, const pat_error *err) {
    fprintf(stderr, "webapp: %s: %s\n", pat_status_name(err->status), err->message);
    switch (err->status) {
    case PAT_EUNAVAILABLE:
    case PAT_EOVERLOADED:
    case PAT_EFULL:
        http_header(exchange, "Retry-After", "1");
        http_fail(exchange, MHD_HTTP_SERVICE_UNAVAILABLE, "The database is unavailable.");
        break;
    case PAT_EINDOUBT: /* No Retry-After: a repeat might count twice. */
        http_fail(exchange, MHD_HTTP_SERVICE_UNAVAILABLE,
                  "The database did not answer. The request may have taken effect.");
        break;
    default:
        http_fail(exchange, MHD_HTTP_INTERNAL_SERVER_ERROR, "The request failed.");
    }
}

pat_str view_session_id(const http_exchange *exchange) {
    return pat_cookie_session_id(&cookie, http_request_header(exchange, "Cookie"));
}

void view_set_session_id(http_exchange *exchange, pat_str id) {
    char header[HEADER_BYTES];
    const pat_status status = id.len > 0 ? pat_cookie_set(&cookie, id, header, sizeof header, NULL)
                                         : pat_cookie_delete(&cookie, header, sizeof header, NULL);
    if (status == PAT_OK)
        http_header(exchange, "Set-Cookie", "%s", header);
}
