#include "engine/routing/probe.h"

#include "core/clock.h"
#include "engine/routing/probe_read.lua.h"
#include "engine/routing/probe_write.lua.h"

void pat__probe_stop(pat__probe *probe) {
    pat__timer_stop(&probe->timer);
    pat__connection_close(probe->connection);
    probe->connection = NULL;
}

static void finish(pat__probe *probe, const pat_error *failure) {
    pat__probe_stop(probe);
    probe->done(probe, failure);
}

static void on_timeout(pat__timer *timer) {
    pat__probe *const probe = PAT__CONTAINER_OF(timer, pat__probe, timer);
    pat_error why;
    pat__error(&why, PAT_EUNAVAILABLE, "%s does not answer%s",
               pat__address_label(&probe->connection->address).text,
               probe->options.writes ? " writes" : "");
    finish(probe, &why);
}

static void ask(pat__probe *probe, pat__probe_stage stage) {
    const pat__script *const script = probe->options.writes ? &probe_write_lua : &probe_read_lua;
    pat__connection *const connection = probe->connection;
    probe->stage = stage;
    if (stage == PAT__PROBE_EVAL)
        pat__connection_send(connection,
                             PAT__PARTS(PAT__LIT("EVAL"), script->source, PAT__LIT("0")));
    else if (stage == PAT__PROBE_LOAD)
        pat__connection_send(connection,
                             PAT__PARTS(PAT__LIT("SCRIPT"), PAT__LIT("LOAD"), script->source));
    else if (stage == PAT__PROBE_EVALSHA)
        pat__connection_send(connection,
                             PAT__PARTS(PAT__LIT("EVALSHA"), pat_cstr(script->sha), PAT__LIT("0")));
    else
        pat__connection_send(connection, PAT__PARTS(PAT__LIT("CLUSTER"), PAT__LIT("INFO")));
    pat__connection_flush(connection);
    probe->asked_ms = pat__monotonic_ms();
    pat__timer_start(&connection->reactor->timers, &probe->timer,
                     probe->asked_ms + probe->options.timeout_ms, on_timeout);
}

/* It begins with the source, since a server that pauses writes also pauses an EVALSHA of a script
 * that it does not know. */
static void on_connected(void *owner) {
    ask(owner, PAT__PROBE_EVAL);
}

static bool shows_outage(const pat__probe *probe, const redisReply *reply, pat_error *why) {
    pat_str info;
    if (pat__reply_is_error(reply)) {
        pat__describe_server_error(reply, why);
        return pat__outage_of(reply, probe->options.writes) != PAT__NO_OUTAGE;
    }
    pat__error(why, PAT_EUNAVAILABLE, "the cluster is down (CLUSTERDOWN)");
    return pat__reply_text(reply, &info) && strstr(info.ptr, "cluster_state:fail");
}

static void on_reply(void *owner, redisReply *reply) {
    pat__probe *const probe = owner;
    pat_error why;
    if (shows_outage(probe, reply, &why))
        finish(probe, &why);
    else if (probe->stage == PAT__PROBE_EVAL && pat__reply_is_error(reply))
        ask(probe, PAT__PROBE_LOAD);
    else if (probe->stage == PAT__PROBE_LOAD && !pat__reply_is_error(reply))
        ask(probe, PAT__PROBE_EVALSHA);
    else if (probe->stage != PAT__PROBE_CLUSTER && probe->options.asks_cluster)
        ask(probe, PAT__PROBE_CLUSTER);
    else
        finish(probe, NULL);
    freeReplyObject(reply);
}

/* A server at its maxclients cannot be asked about writes, which then find out for themselves. */
static void on_closed(void *owner, const pat_error *why) {
    pat__probe *const probe = owner;
    const bool cannot_ask = probe->options.writes && strstr(why->message, "maxclients");
    finish(probe, why->status == PAT_EUNAVAILABLE && !cannot_ask ? why : NULL);
}

bool pat__probe_start(pat__probe *probe, pat__reactor *reactor, const pat__address *address,
                      pat__probe_options options, pat__probe_done_fn *done) {
    static const pat__connection_events events = {on_connected, NULL, on_reply, on_closed};
    *probe = (pat__probe){.options = options, .asked_ms = pat__monotonic_ms(), .done = done};
    probe->connection =
        pat__connection_new(reactor, address, PAT__TO_SERVER, options.timeout_ms, &events, probe);
    return probe->connection != NULL;
}
