#include "patterns/health/findings.h"

#include "core/text.h"

enum { ANY_USE = 0, LOW_HEADROOM_PERCENT = 10 };

typedef struct {
    unsigned uses;
    pat_finding *findings;
    size_t count;
} finding_list;

static void add_finding(finding_list *self, pat_severity severity, unsigned concerns,
                        const char *text) {
    if (concerns == ANY_USE || (concerns & self->uses))
        self->findings[self->count++] = (pat_finding){
            .severity = severity, .uses = concerns & self->uses, .text = pat_cstr(text)};
}

static void check_eviction(finding_list *self, const pat_server_health *server) {
    const pat_str policy = server->eviction_policy;
    if (server->max_memory == 0) /* Without a limit, no policy evicts anything. */
        return;
    if (policy.len == 0) {
        add_finding(
            self, PAT_FINDING_UNKNOWN, ~0U,
            "The eviction policy is hidden. Check with your provider that maxmemory-policy is "
            "noeviction.");
        return;
    }
    if (pat__equal(policy, PAT__LIT("noeviction")))
        return;
    add_finding(
        self, PAT_FINDING_PROBLEM, PAT_USE_LOCKS,
        "When memory is full this server evicts keys, and an evicted lock is granted to a second "
        "holder. Set maxmemory-policy to noeviction.");
    add_finding(
        self, PAT_FINDING_PROBLEM, PAT_USE_QUEUES,
        "When memory is full this server evicts keys, and queues need it to refuse the write "
        "instead, or jobs may be lost. Set maxmemory-policy to noeviction.");
    add_finding(
        self, PAT_FINDING_PROBLEM, PAT_USE_BILLING,
        "When memory is full this server evicts keys, and an evicted counter or idempotency key "
        "bills wrongly. Set maxmemory-policy to noeviction.");
    add_finding(
        self, PAT_FINDING_WARNING, PAT_USE_RATE_LIMITS,
        "When memory is full this server evicts keys, which gives subjects their quota back. If "
        "limits guard logins or money, set maxmemory-policy to noeviction.");
    add_finding(
        self, PAT_FINDING_PROBLEM, PAT_USE_SESSIONS,
        "When memory is full this server evicts keys, so users are logged out at random, and "
        "without strict_logout, logging out everywhere misses sessions. Set maxmemory-policy to "
        "noeviction.");
    if (pat__starts_with(policy, PAT__LIT("volatile")))
        add_finding(
            self, PAT_FINDING_WARNING, PAT_USE_LEADERBOARDS,
            "When memory is full this server evicts keys that have an expiry, such as a "
            "leaderboard, counter or set with a period. Set maxmemory-policy to noeviction.");
    else
        add_finding(
            self, PAT_FINDING_PROBLEM, PAT_USE_LEADERBOARDS,
            "When memory is full this server evicts any key, a whole leaderboard included. Set "
            "maxmemory-policy to noeviction.");
}

static void check_memory(finding_list *self, const pat_server_health *server) {
    if (server->headroom == PAT_UNKNOWN)
        add_finding(self, PAT_FINDING_UNKNOWN, ANY_USE,
                    "The memory in use is hidden. Watch it in your provider's console.");
    else if (server->headroom == 0)
        add_finding(
            self, PAT_FINDING_PROBLEM, ANY_USE,
            "Memory is full: writes are refused or keys are evicted. Raise maxmemory or store "
            "less.");
    else if (server->headroom < server->max_memory / 100 * LOW_HEADROOM_PERCENT)
        add_finding(
            self, PAT_FINDING_WARNING, ANY_USE,
            "Less than a tenth of the memory is free. Raise maxmemory or store less before it "
            "fills.");
}

static void check_persistence(finding_list *self, const pat_server_health *server) {
    const unsigned persistent = PAT_USE_SESSIONS | PAT_USE_LEADERBOARDS | PAT_USE_QUEUES;
    if (server->append_only == 0 && server->snapshots == 0)
        add_finding(
            self, PAT_FINDING_WARNING, persistent,
            "Nothing is saved to disk, so a restart loses everything. Set appendonly to yes.");
    else if (server->append_only == 0 && server->snapshots == 1)
        add_finding(self, PAT_FINDING_WARNING, PAT_USE_QUEUES,
                    "Only snapshots are saved, so a crash loses the jobs since the last one. Set "
                    "appendonly to yes.");
    else if (server->append_only != 1)
        add_finding(self, PAT_FINDING_UNKNOWN, persistent,
                    "The persistence settings are hidden. Check with your provider what a restart "
                    "loses.");

    const bool hidden = server->append_only == PAT_UNKNOWN ||
                        (server->append_only == 1 && server->append_fsync.len == 0);
    if (server->append_only == 1 && pat__equal(server->append_fsync, PAT__LIT("always")))
        return;
    if (hidden)
        add_finding(
            self, PAT_FINDING_UNKNOWN, PAT_USE_BILLING,
            "The appendfsync setting is hidden. Confirm billing writes with pat_durable().");
    else if (server->replicas > 0)
        add_finding(
            self, PAT_FINDING_WARNING, PAT_USE_BILLING,
            "A crash can lose acknowledged writes. Confirm billing writes on a replica with "
            "pat_durable(), or set appendonly to yes and appendfsync to always.");
    else
        add_finding(
            self, PAT_FINDING_PROBLEM, PAT_USE_BILLING,
            "A crash can lose acknowledged writes, and there is no replica to confirm them. Set "
            "appendonly to yes and appendfsync to always, or confirm billing writes with "
            "pat_durable().");
}

static void check_state(finding_list *self, const pat__server_state *state) {
    if (state->saving_fails)
        add_finding(
            self, PAT_FINDING_PROBLEM, ANY_USE,
            "The last attempt to write to disk failed, and the server may refuse writes. See its "
            "log.");
    if (state->lacks_replicas)
        add_finding(self, PAT_FINDING_PROBLEM, ANY_USE,
                    "Fewer replicas keep up than min-replicas-to-write asks for, so the server "
                    "refuses writes. Restore the replicas, or lower the setting.");
    if (state->cluster_down)
        add_finding(self, PAT_FINDING_PROBLEM, ANY_USE,
                    "This node regards the cluster as down and refuses writes. Find the slots "
                    "that nobody serves with redis-cli --cluster check.");
    if (state->migration_stuck)
        add_finding(self, PAT_FINDING_PROBLEM, ANY_USE,
                    "A slot's migration is stuck or slow, and operations on several keys of that "
                    "slot wait or time out. If nothing is moving it, run redis-cli --cluster fix.");
    else if (state->migrating)
        add_finding(
            self, PAT_FINDING_WARNING, ANY_USE,
            "Slots are migrating, so some operations wait briefly. Check again afterwards.");
}

size_t pat__health_evaluate(const pat_server_health *server, const pat__server_state *state,
                            unsigned uses, pat_finding *findings) {
    finding_list self = {uses, findings, 0};
    if (!server->is_primary)
        add_finding(
            &self, PAT_FINDING_PROBLEM, ANY_USE,
            "This server is a replica and refuses writes. Connect to the primary, or through its "
            "sentinels.");
    check_state(&self, state);
    check_eviction(&self, server);
    check_memory(&self, server);
    check_persistence(&self, server);
    if (server->replicas > 0)
        add_finding(
            &self, PAT_FINDING_WARNING, PAT_USE_LOCKS,
            "A failover can forget a lock that was just granted. Check fences where the lock's "
            "work is stored, or acquire with pat_durable().");
    return self.count;
}
