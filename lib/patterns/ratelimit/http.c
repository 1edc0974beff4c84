/* Verdicts as response headers. */
#include "patterns/ratelimit/limiter.h"

#include "core/number.h"
#include "core/token.h"
#include "core/writer.h"

#include <inttypes.h>
#include <stdio.h>

/* The largest integer that a structured header may hold. */
#define LARGEST_INTEGER INT64_C(999999999999999)

/* What follows a policy's name to tell it from the others in a list. */
typedef struct {
    char text[sizeof "-3153600000000ms-16"];
} name_suffix;

typedef struct {
    const pat_charge *charges;
    const pat_verdict *each;
    size_t count, decisive;
    pat__writer writer;
    pat_headers headers;
} response;

static int64_t seconds(int64_t ms) {
    return pat__ceil_div(ms, 1000);
}

static void put_number(pat__writer *writer, const char *before, int64_t number) {
    pat__write_text(writer, before);
    pat__write_int(writer, pat__min(pat__max(0, number), LARGEST_INTEGER));
}

/* Returns the length. A period goes by its name, which is the same in short and long months. */
static int name_window(name_suffix *suffix, const pat__windows *windows) {
    static const char *const periods[] = {
        [PAT_HOURLY] = "hour", [PAT_DAILY] = "day", [PAT_WEEKLY] = "week", [PAT_MONTHLY] = "month"};
    if (pat__has_period(windows))
        return snprintf(suffix->text, sizeof suffix->text, "-%s",
                        periods[windows->calendar.period]);
    const bool whole = windows->length_ms % 1000 == 0;
    return snprintf(suffix->text, sizeof suffix->text, "-%" PRId64 "%s",
                    windows->length_ms / (whole ? 1000 : 1), whole ? "s" : "ms");
}

static name_suffix suffix_of(const response *self, size_t index) {
    const pat_ratelimit *const limiter = self->charges[index].limiter;
    bool shares_name = false, shares_window = false;
    for (size_t i = 0; i < self->count; i++) {
        const pat_ratelimit *const other = self->charges[i].limiter;
        if (i != index && pat__equal(other->policy, limiter->policy)) {
            shares_name = true;
            shares_window |= other->windows.length_ms == limiter->windows.length_ms &&
                             other->windows.calendar.period == limiter->windows.calendar.period;
        }
    }
    name_suffix suffix = {""};
    if (!shares_name)
        return suffix;
    const int length = name_window(&suffix, &limiter->windows);
    if (shares_window)
        (void)snprintf(suffix.text + length, sizeof suffix.text - (size_t)length, "-%zu",
                       index + 1);
    return suffix;
}

static void put_quoted(pat__writer *writer, pat_str name, name_suffix suffix) {
    pat__write_text(writer, "\"");
    for (size_t i = 0; i < name.len; i++) {
        const unsigned char byte = (unsigned char)name.ptr[i];
        char escape[3] = "%";
        if (byte == '"' || byte == '\\')
            pat__write_text(writer, "\\");
        pat__hex(escape + 1, &byte, 1);
        pat__write(writer, byte >= ' ' && byte <= '~' ? (pat_str){&name.ptr[i], 1}
                                                      : (pat_str){escape, sizeof escape});
    }
    pat__write_text(writer, suffix.text);
    pat__write_text(writer, "\"");
}

static void end_header(response *self, const char *name) {
    self->headers.fields[self->headers.count++] =
        (pat_field){pat_cstr(name), pat__write_end(&self->writer)};
}

static void add_number(response *self, const char *name, int64_t number) {
    put_number(&self->writer, "", number);
    end_header(self, name);
}

static bool has_numbers(const pat_verdict *verdict) {
    return !verdict->degraded && verdict->limit != PAT_OFF &&
           !(verdict->cached && verdict->allowed);
}

/* A bucket can have more remaining than its limit. Its quota is then its burst, with the time that
 * this takes to refill as the window, which keeps the rate. */
static void put_policy(pat__writer *writer, const pat_ratelimit *limiter,
                       const pat_verdict *verdict) {
    const int64_t quota = pat__max(limiter->limit, limiter->capacity);
    int64_t window_ms = pat__or_default(verdict->period_ms, limiter->windows.length_ms);
    if (quota > limiter->limit) {
        const double refill_ms = (double)window_ms * (double)quota / (double)limiter->limit;
        window_ms = (int64_t)refill_ms + ((double)(int64_t)refill_ms < refill_ms);
    }
    put_number(writer, ";q=", quota);
    put_number(writer, ";w=", seconds(window_ms));
}

static void put_remaining(pat__writer *writer, const pat_verdict *verdict) {
    /* Retry-After must not be earlier than t. */
    const int64_t more_ms = verdict->allowed
                                ? verdict->more_after_ms
                                : pat__min(verdict->more_after_ms, verdict->retry_after_ms);
    put_number(writer, ";r=", verdict->remaining);
    put_number(writer, ";t=", seconds(more_ms));
}

static void add_list(response *self, bool of_policies) {
    size_t listed = 0;
    for (size_t i = 0; i < self->count; i++) {
        const pat_ratelimit *const limiter = self->charges[i].limiter;
        const pat_verdict *const verdict = &self->each[i];
        if (!has_numbers(verdict))
            continue;
        pat__write_text(&self->writer, listed++ > 0 ? ", " : "");
        put_quoted(&self->writer, limiter->policy, suffix_of(self, i));
        if (of_policies)
            put_policy(&self->writer, limiter, verdict);
        else
            put_remaining(&self->writer, verdict);
    }
    if (listed > 0)
        end_header(self, of_policies ? "RateLimit-Policy" : "RateLimit");
}

static bool check_response(const response *self, unsigned styles, pat_error *err) {
    for (size_t i = 0; i < self->count; i++)
        if (!self->charges[i].limiter)
            return pat__error(err, PAT_EINVAL, "a limiter is NULL");
    return pat__option_range("styles", styles, 0, PAT_HEADERS_DRAFT_10 | PAT_HEADERS_X, err);
}

static pat_status format(response *self, unsigned styles, pat_headers *out, pat_error *err) {
    if (out)
        *out = (pat_headers){0};
    if (!out || !self->charges || !self->each || self->count > PAT_MAX_CHARGES ||
        self->decisive >= PAT_MAX_CHARGES) {
        pat__error(err, PAT_EINVAL, "the limiter, the verdict or out is missing");
        return PAT_EINVAL;
    }
    if (!check_response(self, styles, err))
        return PAT_EINVAL;
    const pat_verdict *const decisive = &self->each[self->decisive];
    /* The zeroed verdict of a failed check has nothing to tell. */
    if (decisive->allowed || decisive->retry_after_ms > 0) {
        if (!decisive->allowed)
            add_number(self, "Retry-After", seconds(decisive->retry_after_ms));
        if (styles & PAT_HEADERS_DRAFT_10) {
            add_list(self, true);
            add_list(self, false);
        }
        if ((styles & PAT_HEADERS_X) && has_numbers(decisive)) {
            add_number(self, "X-RateLimit-Limit", decisive->limit);
            add_number(self, "X-RateLimit-Remaining", decisive->remaining);
            add_number(self, "X-RateLimit-Reset", seconds(decisive->reset_after_ms));
        }
    }
    if (!pat__writer_finish(&self->writer, err))
        return PAT_EINVAL;
    *out = self->headers;
    return PAT_OK;
}

pat_status pat_ratelimit_headers(const pat_ratelimit *limiter, const pat_verdict *verdict,
                                 unsigned styles, char *buffer, size_t size, pat_headers *out,
                                 pat_error *err) {
    const pat_charge charge = {.limiter = limiter};
    response self = {
        .charges = &charge, .each = verdict, .count = 1, .writer = pat__writer_on(buffer, size)};
    return format(&self, styles, out, err);
}

pat_status pat_ratelimit_headers_all(const pat_charge *charges, const pat_verdicts *verdicts,
                                     unsigned styles, char *buffer, size_t size, pat_headers *out,
                                     pat_error *err) {
    response self = {.charges = charges, .writer = pat__writer_on(buffer, size)};
    if (verdicts) {
        self.each = verdicts->each;
        self.count = verdicts->count;
        self.decisive = verdicts->decisive;
    }
    return format(&self, styles, out, err);
}
