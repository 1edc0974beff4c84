#include "engine/net/resolver.h"

#include "core/number.h"
#include "engine/net/thread.h"
#include "engine/runners/engine.h"

#include <stdlib.h>

struct pat__lookup {
    uv_async_t answered;
    pat__engine *engine;
    pat__connection *connection;
    pat__lookup_fn *done;
    pat__address address;
    atomic_int owners; /* The thread and the loop. */

    pthread_mutex_t mutex;
    bool stopped;
    int status;
    struct addrinfo *found;
};

int pat__resolve(const pat__address *address, int flags, struct addrinfo **found) {
    pat__digits port;
    const struct addrinfo hints = {.ai_socktype = SOCK_STREAM, .ai_flags = flags};
    return getaddrinfo(address->host, pat__format_int(&port, address->port).ptr, &hints, found);
}

static void release(pat__lookup *lookup) {
    if (atomic_fetch_sub(&lookup->owners, 1) > 1)
        return;
    uv_freeaddrinfo(lookup->found);
    pthread_mutex_destroy(&lookup->mutex);
    free(lookup);
}

static void *look_up(void *arg) {
    pat__lookup *const lookup = arg;
    struct addrinfo *found = NULL;
    const int status = pat__resolve(&lookup->address, 0, &found);
    pthread_mutex_lock(&lookup->mutex);
    lookup->status = status;
    lookup->found = status == 0 ? found : NULL;
    if (!lookup->stopped)
        uv_async_send(&lookup->answered);
    pthread_mutex_unlock(&lookup->mutex);
    release(lookup);
    return NULL;
}

static void on_closed(uv_handle_t *handle) {
    pat__lookup *const lookup = handle->data;
    pat__engine *const engine = lookup->engine;
    release(lookup);
    pat__engine_release(engine);
}

void pat__lookup_stop(pat__lookup *lookup) {
    if (!lookup)
        return;
    pthread_mutex_lock(&lookup->mutex);
    lookup->stopped = true;
    pthread_mutex_unlock(&lookup->mutex);
    uv_close((uv_handle_t *)&lookup->answered, on_closed);
}

static void on_answered(uv_async_t *handle) {
    pat__lookup *const lookup = handle->data;
    pat__lookup_stop(lookup); /* Its lock also makes the thread's answer visible. */
    struct addrinfo *const found = lookup->found;
    lookup->found = NULL;
    lookup->done(lookup->connection, lookup->status, found);
}

static bool start_thread(pat__lookup *lookup) {
    pthread_t thread;
    const bool started = pat__thread_start(&thread, look_up, lookup, NULL);
    if (started)
        pthread_detach(thread);
    return started;
}

pat__lookup *pat__lookup_start(pat__connection *connection, pat__lookup_fn *done) {
    pat__lookup *const lookup = malloc(sizeof *lookup);
    if (!lookup)
        return NULL;
    *lookup = (pat__lookup){.engine = connection->engine,
                            .connection = connection,
                            .done = done,
                            .address = connection->address,
                            .owners = 2,
                            .mutex = PTHREAD_MUTEX_INITIALIZER};
    if (uv_async_init(lookup->engine->loop, &lookup->answered, on_answered) != 0) {
        free(lookup);
        return NULL;
    }
    lookup->answered.data = lookup;
    uv_unref((uv_handle_t *)&lookup->answered);
    pat__engine_retain(lookup->engine);
    if (start_thread(lookup))
        return lookup;
    atomic_store(&lookup->owners, 1);
    pat__lookup_stop(lookup);
    return NULL;
}
