#include "view.h"

#include "text.h"

#include <inttypes.h>
#include <math.h>

#define SESSION_COOKIE "session"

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
        fputs("null", out); /* Another program may store inf, which JSON cannot say. */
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
    if (v->session.found)
        text_write_json(out, v->session.user);
    else
        fputs("null", out);
    if (v->points > 0)
        fprintf(out, ",\"points\":%d", v->points);
    fputs(",\"standing\":", out);
    write_standing(out, &v->standing);
    fputs(",\"top\":", out);
    write_top(out, &v->top);
    fputs("}\n", out);
}

void view_denial(http_exchange *exchange, const pat_verdict *verdict) {
    http_header(exchange, "Retry-After", "%" PRId64, (verdict->retry_after_ms + 999) / 1000);
    http_fail(exchange, MHD_HTTP_TOO_MANY_REQUESTS, "Too many requests.");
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
    return http_cookie(exchange, SESSION_COOKIE);
}

/* Behind HTTPS the cookie should be Secure too. */
void view_set_session_id(http_exchange *exchange, pat_str id) {
    http_header(exchange, "Set-Cookie", SESSION_COOKIE "=%s; Path=/; HttpOnly; SameSite=Lax%s",
                id.ptr, id.len > 0 ? "" : "; Max-Age=0");
}
