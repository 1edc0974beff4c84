/* The blocking client. Each process that uses it has a state of its own, made on first use. */
#include "engine/runners/client.h"

#include "core/run.h"
#include "engine/runners/driver.h"
#include "engine/runners/fork_mark.h"
#include "engine/runners/wakeup_pipe.h"

#include <errno.h>
#include <stdlib.h>

typedef struct process_state {
    pat__fork_mark mark;
    /* The parent's. Its loop shares the parent's epoll set, so it is never closed here. */
    struct process_state *inherited;
    pat__resources *resources;
    pat__driver *_Atomic driver; /* NULL until an operation is run. */
    pat__wakeup_pipe interrupt_pipe;
} process_state;

struct pat_client {
    pat__config *config;
    process_state *_Atomic state;
    pat__client_extension *_Atomic extension;
    atomic_bool interrupted;
};

static process_state *if_ours(process_state *state) {
    return state && pat__is_same_process(&state->mark) ? state : NULL;
}

static void free_state(process_state *state) {
    if (!state)
        return;
    pat__driver_free(state->driver);
    pat__wakeup_pipe_close(&state->interrupt_pipe);
    pat__resources_release(state->resources);
    pat__fork_mark_destroy(&state->mark);
    free(state);
}

/* Takes no lock: in a forked child, any inherited one may be held for ever. */
static process_state *state_of(pat_client *client, pat_error *err) {
    process_state *current = client->state;
    if (if_ours(current))
        return current;
    process_state *const made = calloc(1, sizeof *made);
    if (made)
        made->resources = pat__resources_new(client->config, current ? current->resources : NULL);
    if (!made || !made->resources) {
        free(made);
        pat__out_of_memory(err);
        return NULL;
    }
    made->inherited = current;
    pat__fork_mark_init(&made->mark);
    if (atomic_compare_exchange_strong(&client->state, &current, made))
        return made;
    free_state(made);
    return current;
}

bool pat__client_in_event(const pat_client *client) {
    const process_state *const state = if_ours(client->state);
    return state && pat__monitor_in_callback(&state->resources->monitor);
}

bool pat__client_check_not_in_event(const pat_client *client, pat_error *err) {
    return !pat__client_in_event(client) ||
           pat__error(err, PAT_EINVAL,
                      "a client cannot be used from inside its own event callback");
}

static pat__driver *driver_of(pat_client *client, pat_error *err) {
    process_state *const state = state_of(client, err);
    if (!state || !pat__client_check_not_in_event(client, err))
        return NULL;
    pat__driver *current = state->driver;
    pat__driver *const made =
        current ? NULL : pat__driver_new(state->resources, &client->interrupted, err);
    if (!made)
        return current;
    if (atomic_compare_exchange_strong(&state->driver, &current, made))
        return made;
    pat__driver_free(made);
    return current;
}

pat_status pat_run_all(pat_client *client, pat_op *ops, size_t count, pat_error *errs) {
    pat_error refusal;
    if (count == 0)
        return PAT_OK;
    if (!client) {
        pat__error(&refusal, PAT_EINVAL, "client is NULL");
        return pat__fail_all(ops, count, errs, &refusal);
    }
    /* A thread that was cancelled in here would never hand the loop on. */
    int cancel_state;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    pat__driver *const driver = driver_of(client, &refusal);
    const pat_status status = driver ? pat__driver_run(driver, ops, count, errs)
                                     : pat__fail_all(ops, count, errs, &refusal);
    pthread_setcancelstate(cancel_state, &cancel_state);
    return status;
}

pat_status pat_run(pat_client *client, pat_op op, pat_error *err) {
    return pat_run_all(client, &op, 1, err);
}

pat_client *pat_client_new(const pat_client_options *options, pat_error *err) {
    pat__config *const config = pat__config_new(options, err);
    pat_client *const client = config ? calloc(1, sizeof *client) : NULL;
    if (client) {
        client->config = config;
    } else if (config) {
        pat__config_release(config);
        pat__out_of_memory(err);
    }
    return client;
}

void pat_client_free(pat_client *client) {
    if (!client)
        return;
    pat__client_extension *const extension = client->extension;
    if (extension)
        extension->release(extension);
    free_state(if_ours(client->state));
    pat__config_release(client->config);
    free(client);
}

void pat_client_interrupt(pat_client *client) {
    if (!client)
        return;
    const int saved_errno = errno;
    client->interrupted = true;
    process_state *const state = if_ours(client->state);
    pat__driver *const driver = state ? state->driver : NULL;
    if (state)
        pat__wakeup_pipe_signal(&state->interrupt_pipe);
    if (driver)
        pat__driver_wake(driver);
    errno = saved_errno;
}

void pat_client_resume(pat_client *client) {
    if (!client)
        return;
    client->interrupted = false;
    const process_state *const state = if_ours(client->state);
    if (!state)
        return;
    pat__wakeup_pipe_clear(&state->interrupt_pipe);
    if (client->interrupted) /* It was interrupted again meanwhile. */
        pat__wakeup_pipe_signal(&state->interrupt_pipe);
}

void pat_client_stats(const pat_client *client, pat_stats *out) {
    const process_state *const state = client ? if_ours(client->state) : NULL;
    if (out)
        pat__monitor_stats(state ? &state->resources->monitor : NULL, out);
}

/* Returns NULL, and sets status and err, if there are none to be had. */
static pat__secrets *secrets_of(pat_client *client, pat_status *status, pat_error *err) {
    const process_state *const state = client ? state_of(client, err) : NULL;
    *status = client ? PAT_ENOMEM : PAT_EINVAL;
    if (!client)
        pat__error(err, PAT_EINVAL, "client is NULL");
    return state ? &state->resources->secrets : NULL;
}

pat_status pat_client_set_credentials(pat_client *client, const char *username,
                                      const char *password, pat_error *err) {
    pat_status status;
    pat__secrets *const secrets = secrets_of(client, &status, err);
    return secrets ? pat__secrets_set_credentials(secrets, username, password, err) : status;
}

pat_status pat_client_reload_tls(pat_client *client, pat_error *err) {
    pat_status status;
    pat__secrets *const secrets = secrets_of(client, &status, err);
    return secrets ? pat__secrets_reload_tls(secrets, client->config, err) : status;
}

pat__config *pat__client_config(const pat_client *client) {
    return client->config;
}

pat__resources *pat__client_resources(pat_client *client, pat_error *err) {
    const process_state *const state = state_of(client, err);
    return state ? state->resources : NULL;
}

bool pat__client_interrupted(const pat_client *client) {
    return client->interrupted;
}

int pat__client_interrupt_fd(pat_client *client, pat_error *err) {
    process_state *const state = state_of(client, err);
    const int descriptor = state ? pat__wakeup_pipe_fd(&state->interrupt_pipe, err) : -1;
    if (descriptor >= 0 && client->interrupted)
        pat__wakeup_pipe_signal(&state->interrupt_pipe);
    return descriptor;
}

pat__client_extension *_Atomic *pat__client_extension_slot(pat_client *client) {
    return &client->extension;
}
