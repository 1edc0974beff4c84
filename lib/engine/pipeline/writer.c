/* Sending on a pipeline: from a queue of commands to calls in the output buffer. */
#include "engine/pipeline/pipeline.h"

#include "core/wire.h"

/* While this much is unsent, commands stay queued, where they can still fail as not applied. */
enum { MAX_UNSENT_BYTES = 256 * 1024 };

static uint64_t end_offset(const pat__connection *connection) {
    return connection->written + pat__connection_unsent(connection);
}

/* Encodes a call, and adds it to those that await a reply. Returns false if memory is out. */
static bool write_call(pat__pipeline *pipeline, pat__sent_call sent,
                       pat__command *const *commands) {
    pat__buffer *const output = &pipeline->connection->output;
    const struct pat__delivery *const delivery = &commands[0]->delivery;
    const pat__script *const script = sent.call.script;
    /* ASKING covers one command, which a NOSCRIPT reply would use up. A second miss means that the
     * script cannot be loaded: the user may lack SCRIPT, or it may not compile. */
    const bool by_source = delivery->asking || delivery->script_misses > 1;
    const bool loads = script && !by_source && pat__script_cache_add(&pipeline->scripts, script);
    const size_t before = output->len;
    sent.has_preamble = delivery->asking || loads;
    sent.script_epoch = pipeline->scripts.epoch;
    pat__pipeline_expect_reply(pipeline);
    if ((!delivery->asking || pat__write_words(output, PAT__PARTS(PAT__LIT("ASKING")))) &&
        (!loads || pat__write_words(
                       output, PAT__PARTS(PAT__LIT("SCRIPT"), PAT__LIT("LOAD"), script->source))) &&
        pat__call_write(&sent.call, commands, &pipeline->endpoint->workspace->scratch, by_source,
                        output) &&
        pat__sent_calls_push(&pipeline->calls, &sent))
        return true;
    pat__call_clear(&sent.call);
    output->len = before;
    return false;
}

static void on_trial_reply(pat__pipeline *pipeline, const pat__server_call *call) {
    pat__form_note_reply(&pipeline->trials, call->form, call->reply);
}

static pat__server_call plan_call(pat__pipeline *pipeline, pat__command *const *commands,
                                  size_t count) {
    pat__server_call call =
        pat__call_plan(commands, count, &pipeline->endpoint->workspace->scratch);
    const pat__form_status status = pat__form_status_of(&pipeline->trials, call.form);
    if (status == PAT__FORM_WORKS)
        return call;
    call.count = 0;
    if (status == PAT__FORM_UNTRIED &&
        write_call(pipeline, (pat__sent_call){.call = call, .on_reply = on_trial_reply}, commands))
        pat__form_set_status(&pipeline->trials, call.form, PAT__FORM_ON_TRIAL);
    return pat__call_plan(commands, count, NULL);
}

/* Sends a call that was just planned, and returns how many of the commands it serves. */
static size_t send_call(pat__pipeline *pipeline, pat__server_call call,
                        pat__command *const *commands) {
    if (!write_call(pipeline, (pat__sent_call){.call = call}, commands)) {
        for (size_t i = 0; i < call.count; i++)
            pat__command_fail(commands[i], &pat__no_memory);
        return call.count;
    }
    for (size_t i = 0; i < call.count; i++) {
        commands[i]->delivery.pipeline = pipeline;
        commands[i]->delivery.end_offset = end_offset(pipeline->connection);
        commands[i]->op->sent_ms = pipeline->endpoint->reactor->now_ms;
        commands[i]->op->in_flight++;
        pat__command_move(commands[i], PAT__SENT, &pipeline->sent);
    }
    pipeline->awaited += call.count;
    if (call.count > 1)
        pat__count(&pipeline->endpoint->reactor->monitor->fused, call.count);
    return call.count;
}

static void send_group(pat__pipeline *pipeline, pat__group *group) {
    pat__command *commands[PAT__MAX_GROUP];
    size_t count = 0;
    PAT__EACH (at, &group->commands)
        commands[count++] = pat__command_at(at);
    for (size_t sent = 0; sent < count;) {
        const pat__server_call call = plan_call(pipeline, commands + sent, count - sent);
        sent += send_call(pipeline, call, commands + sent);
        for (size_t i = 0; i < call.declined; i++, sent++)
            send_call(pipeline, pat__call_plan(commands + sent, 1, NULL), commands + sent);
    }
}

void pat__pipeline_write(pat__pipeline *pipeline, pat__list *queue, pat__list *deferred) {
    pat__connection *const connection = pipeline->connection;
    pat__plan *const plan = &pipeline->endpoint->workspace->plan;
    const size_t awaited_before = pipeline->awaited;
    pat__list left_out;
    pat__list_init(&left_out);
    while (!pat__list_empty(queue) && !connection->output_failed &&
           pat__connection_unsent(connection) < MAX_UNSENT_BYTES) {
        pat__fuse(plan, queue, deferred ? &left_out : NULL);
        for (size_t i = 0; i < plan->group_count; i++)
            send_group(pipeline, &plan->groups[i]);
        if (pat__connection_unsent(connection) >= MAX_UNSENT_BYTES)
            pat__connection_flush(connection);
    }
    pat__connection_flush(connection);
    if (pipeline->awaited > awaited_before && pipeline->counted_turn != connection->reactor->turn) {
        pipeline->counted_turn = connection->reactor->turn;
        pat__count(&connection->reactor->monitor->round_trips, 1);
    }
    PAT__EACH (at, &left_out) {
        pat__command_at(at)->delivery.end_offset = end_offset(connection);
        pat__command_move(pat__command_at(at), PAT__DEFERRED, deferred);
    }
}

/* Returns false, and has the connection fail, if memory is out. */
static bool add_internal_call(pat__pipeline *pipeline, pat__reply_fn *on_reply) {
    pat__pipeline_expect_reply(pipeline);
    const bool added = pat__sent_calls_push(
        &pipeline->calls, &(pat__sent_call){.call.parts = 1, .on_reply = on_reply});
    if (!added)
        pat__connection_fail_later(pipeline->connection, PAT_ENOMEM, "out of memory");
    return added;
}

void pat__pipeline_send(pat__pipeline *pipeline, const pat_str *words, size_t count,
                        pat__reply_fn *on_reply) {
    if (add_internal_call(pipeline, on_reply))
        pat__connection_send(pipeline->connection, words, count);
}

static void on_auth_reply(pat__pipeline *pipeline, const pat__server_call *call) {
    if (pat__reply_is_error(call->reply))
        pat__connection_note_auth_refusal(pipeline->connection, call->reply);
}

/* AUTH waits until no reply is due. Otherwise the server might refuse it without a reply, and later
 * replies would be out of step. */
bool pat__pipeline_authenticate_if_due(pat__pipeline *pipeline) {
    pat__connection *const connection = pipeline->connection;
    if (!pat__pipeline_is_ready(pipeline) || !pat__connection_has_old_credentials(connection))
        return true;
    if (pipeline->calls.count == 0 && pat__connection_awaits_own_replies(connection)) {
        /* The reply to PING shows that those have come. */
        pat__pipeline_send(pipeline, PAT__PARTS(PAT__LIT("PING")), NULL);
        pat__connection_flush(connection);
    }
    if (pipeline->calls.count > 0 || !add_internal_call(pipeline, on_auth_reply))
        return false;
    pipeline->trials = (pat__form_trials){0}; /* Another user may have another ACL. */
    pat__connection_authenticate(connection);
    pat__connection_flush(connection);
    return true;
}
