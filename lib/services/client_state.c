#include "services/client_state.h"

#include "core/error.h"

#include <stdlib.h>
#include <unistd.h>

static pat__client_state *state_of(pat__client_extension *extension) {
    return PAT__CONTAINER_OF(extension, pat__client_state, extension);
}

bool pat__client_state_inherited(const pat__client_state *state) {
    return state->pid != getpid();
}

void pat__client_state_release(pat__client_state *state) {
    if (--state->references > 0)
        return;
    pthread_mutex_destroy(&state->mutex);
    free(state);
}

static void on_client_freed(pat__client_extension *extension) {
    if (!pat__client_state_inherited(state_of(extension)))
        pat__client_state_release(state_of(extension));
}

pat__client_state *pat__client_state_get(pat_client *client, pat_error *err) {
    pat__client_extension *_Atomic *const slot = pat__client_extension_slot(client);
    pat__client_extension *current = *slot;
    if (!current || pat__client_state_inherited(state_of(current))) {
        pat__client_state *const made = malloc(sizeof *made);
        if (!made) {
            pat__out_of_memory(err);
            return NULL;
        }
        *made = (pat__client_state){.extension.release = on_client_freed,
                                    .inherited = current,
                                    .pid = getpid(),
                                    .references = 2, /* The client's and the caller's. */
                                    .mutex = PTHREAD_MUTEX_INITIALIZER};
        pat__list_init(&made->quorums);
        if (atomic_compare_exchange_strong(slot, &current, &made->extension))
            return made;
        free(made); /* Another thread was first, and current is the state that it made. */
    }
    state_of(current)->references++;
    return state_of(current);
}
