/* Gathers the settings of every primary. */
#include "patterns/health.h"

#include "core/clock.h"
#include "core/number.h"
#include "core/op.h"
#include "core/wire.h"
#include "patterns/health/findings.h"

enum { ALL_USES = PAT_USE_BILLING * 2 - 1, MAX_STRING = 300, STRINGS_PER_SERVER = 5 };
/* Only the nodes of a cluster get the last two queries. */
enum { HELLO, INFO, CONFIG, CLUSTER_INFO, CLUSTER_NODES, QUERIES };

/* A slot that is still migrating after so long counts as stuck. */
enum { SECOND_LOOK_MS = 500 };

typedef struct {
    pat__op op;
    unsigned uses;
    bool is_cluster;
    pat_str *addresses;  /* Of a cluster's primaries. */
    bool *was_migrating; /* By slot, at the first look. NULL if none was. */
} health_op;

static pat__step_fn choose_servers;

static size_t queries_per_server(const pat__op *op) {
    return ((const health_op *)op)->is_cluster ? QUERIES : CLUSTER_INFO;
}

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

/* The line of CLUSTER NODES that describes the node itself. */
static pat_str own_node_line(const redisReply *nodes) {
    pat_str lines = {NULL, 0};
    pat__reply_text(nodes, &lines);
    while (lines.ptr) {
        const pat_str line = pat__split(&lines, '\n');
        for (pat_str words = line; words.ptr;)
            if (pat__starts_with(pat__split(&words, ' '), PAT__LIT("myself,")))
                return line;
    }
    return lines;
}

/* Moves *line past its next word of the form [SLOT->-NODE] or [SLOT-<-NODE]. */
static bool next_migrating_slot(pat_str *line, int64_t *slot) {
    while (line->ptr) {
        pat_str word = pat__split(line, ' ');
        if (!pat__starts_with(word, PAT__LIT("[")))
            continue;
        *slot = parse_count(pat__skip(pat__split(&word, '-'), 1));
        if (*slot >= 0 && *slot < PAT__SLOTS)
            return true;
    }
    return false;
}

static pat__server_state read_state(const health_op *self, redisReply *const *results) {
    const redisReply *const info = results[INFO];
    /* INFO has this field only while min-replicas-to-write is in force, so that is at least 1. */
    const int64_t good_replicas = parse_count(info_text(info, "min_slaves_good_slaves"));
    const int64_t needed_replicas =
        pat__max(1, parse_count(field_text(results[CONFIG], "min-replicas-to-write")));
    pat__server_state state = {
        .saving_fails = pat__equal(info_text(info, "rdb_last_bgsave_status"), PAT__LIT("err")) ||
                        pat__equal(info_text(info, "aof_last_write_status"), PAT__LIT("err")),
        .lacks_replicas = good_replicas != PAT_UNKNOWN && good_replicas < needed_replicas};
    if (!self->is_cluster)
        return state;
    state.cluster_down =
        pat__equal(info_text(results[CLUSTER_INFO], "cluster_state"), PAT__LIT("fail"));
    pat_str rest = own_node_line(results[CLUSTER_NODES]);
    for (int64_t slot; next_migrating_slot(&rest, &slot); state.migrating = true)
        state.migration_stuck |= self->was_migrating && self->was_migrating[slot];
    return state;
}

static void write_report(pat__op *op, const pat__replies *replies) {
    static const pat_topology topologies[] = {[PAT__SINGLE] = PAT_TOPOLOGY_SINGLE,
                                              [PAT__SENTINEL] = PAT_TOPOLOGY_SENTINEL,
                                              [PAT__CLUSTER] = PAT_TOPOLOGY_CLUSTER};
    const health_op *const self = (health_op *)op;
    pat_health *const report = op->out;
    const size_t count = replies->count / queries_per_server(op);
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
        redisReply *const *const results = &replies->at[i * queries_per_server(op)];
        servers[i] = (pat_server_health){
            .address = copy_string(&text, self->addresses ? self->addresses[i] : PAT__LIT(""))};
        read_server(&servers[i], &text, results);
        if (servers[i].version.len == 0)
            pat__op_unexpected(op);
        const pat__server_state state = read_state(self, results);
        size_t added =
            pat__health_evaluate(&servers[i], &state, self->uses, findings + report->finding_count);
        for (; added > 0; added--) {
            pat_finding *const finding = &findings[report->finding_count++];
            finding->server = i;
            report->healthy &= finding->severity != PAT_FINDING_PROBLEM;
        }
    }
}

static void look_again_later(pat__op *op, const pat__replies *replies) {
    op->step = look_again_later;
    if (!pat__op_wait(op, SECOND_LOOK_MS))
        choose_servers(op, replies);
}

/* One look cannot tell a stuck migration from a passing one, so it then waits and starts again. */
static void read_servers(pat__op *op, const pat__replies *replies) {
    health_op *const self = (health_op *)op;
    const bool may_wait = self->is_cluster && !self->was_migrating;
    for (size_t i = CLUSTER_NODES; may_wait && i < replies->count; i += QUERIES) {
        pat_str rest = own_node_line(replies->at[i]);
        for (int64_t slot; next_migrating_slot(&rest, &slot);) {
            if (!self->was_migrating) {
                self->was_migrating = pat__op_alloc(op, PAT__SLOTS * sizeof(bool));
                if (!self->was_migrating)
                    return;
                memset(self->was_migrating, 0, PAT__SLOTS * sizeof(bool));
            }
            self->was_migrating[slot] = true;
        }
    }
    if (may_wait && self->was_migrating) {
        op->max_wait_ms = pat__monotonic_ms() - op->started_ms + SECOND_LOOK_MS;
        look_again_later(op, replies);
    } else {
        write_report(op, replies);
    }
}

static void query_server(pat__op *op, int slot) {
    /* HELLO without a version leaves the protocol as it is. */
    static const char *const queries[QUERIES] = {
        "HELLO", "INFO",
        "CONFIG GET maxmemory maxmemory-policy appendonly appendfsync save min-replicas-to-write",
        "CLUSTER INFO", "CLUSTER NODES"};
    for (size_t i = 0; i < queries_per_server(op); i++) {
        pat__send(op, PAT_READS, queries[i]);
        pat__route_to_slot(op, slot);
        if (i != HELLO)
            pat__tolerate_error(op);
    }
    op->step = read_servers;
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
    ((health_op *)op)->is_cluster = op->topology == PAT__CLUSTER;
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
