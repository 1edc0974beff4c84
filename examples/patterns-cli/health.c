/* patterns-cli health */
#include "command.h"

static value known_text(const char *name, pat_str text) {
    return absent_if(text.len == 0, text_value(name, text));
}

static value known_number(const char *name, int64_t number) {
    return absent_if(number == PAT_UNKNOWN, number_value(name, number));
}

static value known_flag(const char *name, int64_t flag) {
    return absent_if(flag == PAT_UNKNOWN, flag_value(name, flag == 1));
}

static row server_row(const void *source, size_t index) {
    const pat_server_health *server = &((const pat_health *)source)->servers[index];
    return (row){{
        known_text("address", server->address),
        known_text("server", server->server),
        known_text("version", server->version),
        flag_value("primary", server->is_primary),
        known_text("eviction", server->eviction_policy),
        known_number("used_bytes", server->used_memory),
        known_number("max_bytes", server->max_memory),
        known_flag("aof", server->append_only),
        known_text("fsync", server->append_fsync),
        known_flag("snapshots", server->snapshots),
        known_number("replicas", server->replicas),
    }};
}

static row finding_row(const void *source, size_t index) {
    const pat_health *health = source;
    const pat_finding *finding = &health->findings[index];
    const char *severity = finding->severity == PAT_FINDING_PROBLEM   ? "problem"
                           : finding->severity == PAT_FINDING_WARNING ? "warning"
                                                                      : "unknown";
    return (row){{
        text_value("severity", pat_cstr(severity)),
        known_text("address", health->servers[finding->server].address),
        text_value("text", finding->text),
    }};
}

static int check_health(pat_client *db, const request *asked) {
    pat_health health;
    int code = perform(db, pat_health_check((unsigned)asked->number[OPT_USES], &health));
    if (code != EXIT_DONE)
        return code;

    const char *topology = health.topology == PAT_TOPOLOGY_CLUSTER    ? "cluster"
                           : health.topology == PAT_TOPOLOGY_SENTINEL ? "sentinel"
                                                                      : "single";
    report_value(flag_value("healthy", health.healthy));
    report_value(text_value("topology", pat_cstr(topology)));
    report_table("servers", server_row, &health, health.server_count);
    report_table("findings", finding_row, &health, health.finding_count);
    code = health.healthy ? EXIT_DONE : EXIT_NO;
    pat_health_clear(&health);
    return code;
}

const command health_command = {
    .topic = "health",
    .operands = "",
    .accepts = OPT(USES),
    .summary = "Check that the servers' settings suit the data",
    .details = "Exits with 1 if a finding is a problem. It changes nothing.",
    .run = check_health,
};
