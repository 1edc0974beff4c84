/* What the keepers and Redlocks of one blocking client share, within one process.
 *
 * A forked child makes its own and never touches the inherited one, whose threads are gone, whose
 * mutex may be held, and whose loops share their epoll sets with the parent. */
#ifndef PAT__CLIENT_STATE_H
#define PAT__CLIENT_STATE_H

#include "core/list.h"
#include "engine/runners/client.h"

#include <pthread.h>
#include <stdatomic.h>
#include <sys/types.h>

typedef struct {
    pat__client_extension extension;
    pat__client_extension *inherited; /* The parent's. Kept for the sake of leak checkers. */
    pid_t pid;
    atomic_size_t references;

    pthread_mutex_t mutex;                    /* Guards the rest. */
    struct pat__keeper_thread *keeper_thread; /* NULL while there is no keeper. */
    pat__list quorums;
} pat__client_state;

/* Returns a reference, which may outlive the client, or NULL if memory is out. */
pat__client_state *pat__client_state_get(pat_client *client, pat_error *err);

void pat__client_state_release(pat__client_state *state);

/* Whether it was made before a fork, in another process. */
bool pat__client_state_inherited(const pat__client_state *state);

#endif
