/* Gathers the settings of every primary. */
#include "patterns/health.h"

#include "core/number.h"
#include "core/op.h"
#include "core/wire.h"
#include "patterns/health/findings.h"

enum { ALL_USES = PAT_USE_BILLING * 2 - 1, MAX_STRING = 300, STRINGS_PER_SERVER = 5 };
enum { HELLO, INFO, CONFIG, QUERIES };

typedef struct {
    pat__op op;
    unsigned uses;
    pat_str *addresses; /* Of a cluster's primaries. */
} health_op;

void pat_health_clear(pat_health *report) {
    if (report) {
        pat__free_const(report->servers); /* One block holds it all. */
        *report = (pat_health){0};
    }
}

static void clear_report(void *report) {
    pat_health_clear(report);
}

static pat_str field_text(const redisReply *pairs, const char *name) {
    const redisReply *const value = pat__reply_find(pairs, name);
    pat_str text = {NULL, 0};
    if (value)
        pat__reply_text(value, &text);
    return text;
}

static pat_str info_text(const redisReply *info, const char *name) {
    pat_str lines = {NULL, 0};
    pat__reply_text(info, &lines);
    while (lines.ptr) {
        pat_str line = pat__split(&lines, '\n');
        if (pat__equal(pat__split(&line, ':'), pat_cstr(name)))
            return pat__trim(line);
    }
    return lines;
}

static int64_t parse_count(pat_str text) {
    int64_t value;
    return pat__parse_int(text, &value) && value >= 0 ? value : PAT_UNKNOWN;
}

static pat_str first_nonempty(pat_str first, pat_str second) {
    return first.len > 0 ? first : second;
}

static pat_str copy_string(char **cursor, pat_str text) {
    text.len = text.len < MAX_STRING ? text.len : MAX_STRING;
    return pat__copy_and_advance(cursor, text);
}

static void read_memory(pat_server_health *server, const redisReply *info,
                        const redisReply *config) {
    server->used_memory = parse_count(info_text(info, "used_memory"));
    server->max_memory =
        parse_count(first_nonempty(info_text(info, "maxmemory"), field_text(config, "maxmemory")));
    const int64_t uncounted =
        pat__max(0, parse_count(info_text(info, "mem_not_counted_for_evict")));
    if (server->max_memory == 0)
        server->headroom = INT64_MAX;
    else if (server->max_memory == PAT_UNKNOWN || server->used_memory == PAT_UNKNOWN)
        server->headroom = PAT_UNKNOWN;
    else
        server->headroom =
            pat__max(0, server->max_memory - pat__max(0, server->used_memory - uncounted));
}

static void read_server(pat_server_health *server, char **text, redisReply *const *results) {
    const redisReply *const hello = results[HELLO], *const info = results[INFO],
                            *const config = results[CONFIG];
    const pat_str save = field_text(config, "save"), append_only = field_text(config, "appendonly");
    server->server = copy_string(text, field_text(hello, "server"));
    server->version = copy_string(text, field_text(hello, "version"));
    server->is_primary = !pat__equal(field_text(hello, "role"), PAT__LIT("replica"));
    server->eviction_policy =
        copy_string(text, first_nonempty(info_text(info, "maxmemory_policy"),
                                         field_text(config, "maxmemory-policy")));
    read_memory(server, info, config);
    server->append_only = append_only.ptr ? pat__equal(append_only, PAT__LIT("yes"))
                                          : parse_count(info_text(info, "aof_enabled"));
    server->append_fsync = copy_string(text, field_text(config, "appendfsync"));
    server->snapshots = save.ptr ? save.len > 0 : PAT_UNKNOWN;
    server->replicas = parse_count(info_text(info, "connected_slaves"));
}

static bool saving_fails(const redisReply *info) {
    return pat__equal(info_text(info, "rdb_last_bgsave_status"), PAT__LIT("err")) ||
           pat__equal(info_text(info, "aof_last_write_status"), PAT__LIT("err"));
}

static void write_report(pat__op *op, const pat__replies *replies) {
    static const pat_topology topologies[] = {[PAT__SINGLE] = PAT_TOPOLOGY_SINGLE,
                                              [PAT__SENTINEL] = PAT_TOPOLOGY_SENTINEL,
                                              [PAT__CLUSTER] = PAT_TOPOLOGY_CLUSTER};
    const health_op *const self = (health_op *)op;
    pat_health *const report = op->out;
    const size_t count = replies->count / QUERIES;
    pat_server_health *const servers = pat__op_alloc_result(
        op, count * (sizeof *servers + PAT__MAX_FINDINGS * sizeof(pat_finding) +
                     (size_t)STRINGS_PER_SERVER * (MAX_STRING + 1)));
    if (!servers)
        return;
    pat_finding *const findings = (pat_finding *)(servers + count);
    char *text = (char *)(findings + count * PAT__MAX_FINDINGS);
    *report = (pat_health){.healthy = true,
                           .topology = topologies[op->topology],
                           .servers = servers,
                           .server_count = count,
                           .findings = findings};

    for (size_t i = 0; i < count; i++) {
        redisReply *const *const results = &replies->at[i * QUERIES];
        servers[i] = (pat_server_health){
            .address = copy_string(&text, self->addresses ? self->addresses[i] : PAT__LIT(""))};
        read_server(&servers[i], &text, results);
        if (servers[i].version.len == 0)
            pat__op_unexpected(op);
        size_t added = pat__health_evaluate(&servers[i], saving_fails(results[INFO]), self->uses,
                                            findings + report->finding_count);
        for (; added > 0; added--) {
            pat_finding *const finding = &findings[report->finding_count++];
            finding->server = i;
            report->healthy &= finding->severity != PAT_FINDING_PROBLEM;
        }
    }
}

static void query_server(pat__op *op, int slot) {
    /* HELLO without a version leaves the protocol as it is. */
    static const char *const queries[QUERIES] = {
        "HELLO", "INFO", "CONFIG GET maxmemory maxmemory-policy appendonly appendfsync save"};
    for (size_t i = 0; i < QUERIES; i++) {
        pat__send(op, PAT_READS, queries[i]);
        pat__route_to_slot(op, slot);
        if (i != HELLO)
            pat__tolerate_error(op);
    }
    op->step = write_report;
}

static bool is_among(pat_str address, const pat_str *addresses, size_t count) {
    while (count > 0)
        if (pat__equal(addresses[--count], address))
            return true;
    return false;
}

static void query_primaries(pat__op *op, const pat__replies *replies) {
    health_op *const self = (health_op *)op;
    const redisReply *const ranges = replies->at[0];
    if (!pat__reply_is_array(ranges) || ranges->elements == 0) { /* CLUSTER SLOTS is forbidden. */
        query_server(op, PAT__NO_SLOT);
        return;
    }
    self->addresses = pat__op_alloc(op, ranges->elements * sizeof *self->addresses);
    for (size_t i = 0, count = 0; pat__op_ok(op) && i < ranges->elements; i++) {
        const redisReply *owner;
        int64_t first, last, port;
        pat_str host = PAT__LIT("");
        pat__digits digits;
        if (!pat__reply_unpack(ranges->element[i], "nna+", &first, &last, &owner) ||
            first >= PAT__SLOTS || owner->elements < 2 ||
            !pat__reply_int(owner->element[1], &port)) {
            pat__op_unexpected(op);
            return;
        }
        pat__reply_text(owner->element[0], &host);
        const pat_str address =
            pat__op_copy(op, PAT__PARTS(host, PAT__LIT(":"), pat__format_int(&digits, port)));
        if (!is_among(address, self->addresses, count)) {
            self->addresses[count++] = address;
            query_server(op, (int)first);
        }
    }
}

/* The topology is known only after a first reply, which is what the first HELLO is for. */
static void choose_servers(pat__op *op, const pat__replies *replies) {
    (void)replies;
    if (op->topology != PAT__CLUSTER) {
        query_server(op, PAT__NO_SLOT);
        return;
    }
    pat__send(op, PAT_READS, "CLUSTER SLOTS");
    pat__tolerate_error(op);
    op->step = query_primaries;
}

pat_op pat_health_check(unsigned uses, pat_health *out) {
    static const pat__op_kind kind = {.name = "health_check",
                                      .size = sizeof(health_op),
                                      .out_size = sizeof *out,
                                      .step = choose_servers,
                                      .clear = clear_report};
    pat__op *const op = pat__op_new(&kind, NULL, out);
    if (pat__op_ok(op) && pat__check_range(op, "uses", uses, 0, ALL_USES)) {
        ((health_op *)op)->uses = uses;
        pat__send(op, PAT_READS, "HELLO");
    }
    return pat__op_ready(op);
}
