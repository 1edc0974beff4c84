/* The libuv client: an engine on the application's loop. */
#include "patterns/async.h"

#include "engine/runners/engine.h"

pat_async *pat_async_new(uv_loop_t *loop, const pat_client_options *options, pat_error *err) {
    if (!loop) {
        pat__error(err, PAT_EINVAL, "loop is NULL");
        return NULL;
    }
    pat__config *const config = pat__config_new(options, err);
    pat__resources *const resources = config ? pat__resources_new(config, NULL) : NULL;
    pat_async *const client = resources ? pat__engine_new(loop, resources) : NULL;
    if (config && !client)
        pat__out_of_memory(err);
    pat__resources_release(resources);
    pat__config_release(config);
    return client;
}

void pat_async_close(pat_async *client, void (*closed)(void *arg), void *arg) {
    if (client && pat__engine_is_inherited(client) && closed)
        closed(arg);
    if (pat__engine_refusal(client))
        return;
    client->on_closed = closed;
    client->closed_arg = arg;
    pat__scheduler_close(&client->scheduler);
    PAT__EACH (at, &client->attachments) {
        pat__attachment *const attachment = PAT__CONTAINER_OF(at, pat__attachment, link);
        attachment->closing(attachment);
    }
    pat__reactor_schedule(&client->reactor);
}

pat_ticket pat_start_all(pat_async *client, pat_op *ops, size_t count, pat_error *errs,
                         pat_done_fn *done, void *arg) {
    const pat_error *const refusal = pat__engine_refusal(client);
    if (!refusal)
        return pat__engine_start(client, ops, count, errs, done, arg);
    pat__fail_all(ops, count, errs, refusal);
    return 0;
}

pat_ticket pat_start(pat_async *client, pat_op op, pat_done_fn *done, void *arg) {
    return pat_start_all(client, &op, 1, NULL, done, arg);
}

void pat_cancel(pat_async *client, pat_ticket ticket) {
    if (client && !pat__engine_is_inherited(client))
        pat__scheduler_cancel(&client->scheduler, ticket);
}

void pat_async_stats(const pat_async *client, pat_stats *out) {
    if (out)
        pat__monitor_stats(client ? &client->resources->monitor : NULL, out);
}

/* Any thread may ask, so it does not look at whether the client is closing. */
static bool may_change_secrets(const pat_async *client, pat_error *err) {
    if (client && !pat__engine_is_inherited(client))
        return true;
    return pat__error(err, PAT_EINVAL, "%s", pat__engine_refusal(client)->message);
}

pat_status pat_async_set_credentials(pat_async *client, const char *username, const char *password,
                                     pat_error *err) {
    if (!may_change_secrets(client, err))
        return PAT_EINVAL;
    return pat__secrets_set_credentials(&client->resources->secrets, username, password, err);
}

pat_status pat_async_reload_tls(pat_async *client, pat_error *err) {
    if (!may_change_secrets(client, err))
        return PAT_EINVAL;
    return pat__secrets_reload_tls(&client->resources->secrets, client->resources->config, err);
}
