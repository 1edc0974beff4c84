/* Statistics as Prometheus text. */
#include "core/error.h"
#include "core/text.h"
#include "core/writer.h"
#include "patterns/monitor.h"

#include <inttypes.h>
#include <openssl/asn1.h>
#include <stdio.h>

typedef struct {
    pat__writer writer;
    const char *family; /* The metric that is being written, without its prefix. */
    const char *client; /* NULL: no such label. */
} page;

/* The metrics that have one sample for each client. */
static const struct {
    const char *family, *type, *help;
    size_t offset;
} plain_metrics[] = {
    {"round_trips_total", "counter",
     "Times that work was sent to a server in one turn of the loop.",
     offsetof(pat_stats, round_trips)},
    {"fused_operations_total", "counter", "Operations that shared a call to the server.",
     offsetof(pat_stats, fused)},
    {"retries_total", "counter", "Commands that were sent again.", offsetof(pat_stats, retries)},
    {"degraded_verdicts_total", "counter", "Verdicts that were given without the server.",
     offsetof(pat_stats, degraded)},
    {"backlog_operations", "gauge", "Operations that have started and not yet completed.",
     offsetof(pat_stats, backlog)}};

static void write_parts(page *self, const char *const *parts) {
    for (; *parts; parts++)
        pat__write_text(&self->writer, *parts);
}

#define WRITE(self, ...) write_parts(self, (const char *const[]){__VA_ARGS__, NULL})

static void begin_family(page *self, const char *family, const char *type, const char *help) {
    self->family = family;
    WRITE(self, "# HELP patterns_", family, " ", help, "\n");
    WRITE(self, "# TYPE patterns_", family, " ", type, "\n");
}

static void write_label(page *self, const char *before, const char *name, const char *value) {
    WRITE(self, before, name, "=\"");
    for (; *value; value++) {
        if (*value == '\n' || *value == '\\' || *value == '"')
            WRITE(self, "\\");
        pat__write(&self->writer, (pat_str){*value == '\n' ? "n" : value, 1});
    }
    WRITE(self, "\"");
}

/* Writes a sample up to its value. label may be NULL. */
static void begin_sample(page *self, const char *suffix, const char *label, const char *value) {
    WRITE(self, "patterns_", self->family, suffix);
    if (self->client)
        write_label(self, "{", "client", self->client);
    if (label)
        write_label(self, self->client ? "," : "{", label, value);
    WRITE(self, self->client || label ? "} " : " ");
}

static void end_sample(page *self, uint64_t value) {
    char digits[24];
    (void)snprintf(digits, sizeof digits, "%" PRIu64, value);
    WRITE(self, digits, "\n");
}

typedef struct {
    char text[32];
} seconds;

/* Not with %g, whose decimal point depends on the locale. */
static seconds seconds_of(uint64_t us) {
    seconds result;
    int length = snprintf(result.text, sizeof result.text, "%" PRIu64 ".%06" PRIu64, us / 1000000,
                          us % 1000000);
    while (result.text[length - 1] == '0')
        length--;
    result.text[length - (result.text[length - 1] == '.')] = '\0';
    return result;
}

static void write_operations(page *self, const pat_stats *stats) {
    for (pat_status status = PAT_OK; status <= PAT_EPROTOCOL; status++) {
        if (status == PAT_EPARTIAL) /* Only a pipeline has this one. */
            continue;
        begin_sample(self, "", "status", pat_status_name(status));
        end_sample(self, stats->operations[status]);
    }
}

static void write_histogram(page *self, const pat_stats *stats) {
    uint64_t count = 0;
    for (size_t i = 0; i < PAT_LATENCY_BUCKETS; i++) {
        const seconds bound = seconds_of((uint64_t)pat_latency_bound_us(i));
        count += stats->latency[i];
        begin_sample(self, "_bucket", "le", i + 1 < PAT_LATENCY_BUCKETS ? bound.text : "+Inf");
        end_sample(self, count);
    }
    const seconds sum = seconds_of(stats->latency_sum_us);
    begin_sample(self, "_sum", NULL, NULL);
    WRITE(self, sum.text, "\n");
    begin_sample(self, "_count", NULL, NULL);
    end_sample(self, count);
}

static bool is_utf8(const char *text) {
    unsigned long character;
    for (int size; *text; text += size)
        if ((size = UTF8_getc((const unsigned char *)text, (int)strnlen(text, 4), &character)) <= 0)
            return false;
    return true;
}

static bool check_clients(const pat_stats *stats, const char *const *names, size_t count,
                          pat_error *err) {
    if (count > 0 && !stats)
        return pat__error(err, PAT_EINVAL, "stats is NULL");
    if (count > 1 && !names)
        return pat__error(err, PAT_EINVAL, "names is NULL; several clients need a name each");
    for (size_t i = 0; names && i < count; i++) {
        if (!names[i] || !is_utf8(names[i]))
            return pat__error(err, PAT_EINVAL, "names[%zu] is NULL or not UTF-8", i);
        for (size_t j = 0; j < i; j++)
            if (strcmp(names[i], names[j]) == 0)
                return pat__error(err, PAT_EINVAL, "names[%zu] is the same as names[%zu]", i, j);
    }
    return true;
}

pat_status pat_stats_prometheus(const pat_stats *stats, const char *const *names, size_t count,
                                char *buffer, size_t size, pat_error *err) {
    page self = {.writer = pat__writer_on(buffer, size)};
    if (!check_clients(stats, names, count, err))
        return PAT_EINVAL;

    begin_family(&self, "operations_total", "counter", "Completed operations, by status.");
    for (size_t i = 0; i < count; i++) {
        self.client = names ? names[i] : NULL;
        write_operations(&self, &stats[i]);
    }
    for (size_t m = 0; m < PAT__COUNT(plain_metrics); m++) {
        begin_family(&self, plain_metrics[m].family, plain_metrics[m].type, plain_metrics[m].help);
        for (size_t i = 0; i < count; i++) {
            uint64_t value;
            memcpy(&value, (const char *)&stats[i] + plain_metrics[m].offset, sizeof value);
            self.client = names ? names[i] : NULL;
            begin_sample(&self, "", NULL, NULL);
            end_sample(&self, value);
        }
    }
    begin_family(&self, "operation_duration_seconds", "histogram",
                 "How long operations took, without those that waited as asked.");
    for (size_t i = 0; i < count; i++) {
        self.client = names ? names[i] : NULL;
        write_histogram(&self, &stats[i]);
    }
    pat__write_end(&self.writer);
    return pat__writer_finish(&self.writer, err) ? PAT_OK : PAT_EINVAL;
}
