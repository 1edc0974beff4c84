#include "engine/net/resolver.h"

#include "core/number.h"
#include "engine/net/thread.h"

#include <stdlib.h>

struct pat__resolver {
    uv_async_t answered;
    pat__reactor *reactor;
    pat__connection *connection;
    pat__resolved_fn *done;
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

static void release(pat__resolver *resolver) {
    if (atomic_fetch_sub(&resolver->owners, 1) > 1)
        return;
    uv_freeaddrinfo(resolver->found);
    pthread_mutex_destroy(&resolver->mutex);
    free(resolver);
}

static void *look_up(void *arg) {
    pat__resolver *const resolver = arg;
    struct addrinfo *found = NULL;
    const int status = pat__resolve(&resolver->address, 0, &found);
    pthread_mutex_lock(&resolver->mutex);
    resolver->status = status;
    resolver->found = status == 0 ? found : NULL;
    if (!resolver->stopped)
        uv_async_send(&resolver->answered);
    pthread_mutex_unlock(&resolver->mutex);
    release(resolver);
    return NULL;
}

static void on_closed(uv_handle_t *handle) {
    pat__resolver *const resolver = handle->data;
    pat__reactor *const reactor = resolver->reactor;
    release(resolver);
    pat__reactor_release(reactor);
}

void pat__resolver_stop(pat__resolver *resolver) {
    if (!resolver)
        return;
    pthread_mutex_lock(&resolver->mutex);
    resolver->stopped = true;
    pthread_mutex_unlock(&resolver->mutex);
    uv_close((uv_handle_t *)&resolver->answered, on_closed);
}

static void on_answered(uv_async_t *handle) {
    pat__resolver *const resolver = handle->data;
    pat__resolver_stop(resolver); /* Its lock also makes the thread's answer visible. */
    struct addrinfo *const found = resolver->found;
    resolver->found = NULL;
    resolver->done(resolver->connection, resolver->status, found);
}

static bool start_thread(pat__resolver *resolver) {
    pthread_t thread;
    const bool started = pat__thread_start(&thread, look_up, resolver, NULL);
    if (started)
        pthread_detach(thread);
    return started;
}

pat__resolver *pat__resolver_start(pat__connection *connection, pat__resolved_fn *done) {
    pat__resolver *const resolver = malloc(sizeof *resolver);
    if (!resolver)
        return NULL;
    *resolver = (pat__resolver){.reactor = connection->reactor,
                                .connection = connection,
                                .done = done,
                                .address = connection->address,
                                .owners = 2,
                                .mutex = PTHREAD_MUTEX_INITIALIZER};
    if (uv_async_init(resolver->reactor->loop, &resolver->answered, on_answered) != 0) {
        free(resolver);
        return NULL;
    }
    resolver->answered.data = resolver;
    uv_unref((uv_handle_t *)&resolver->answered);
    pat__reactor_retain(resolver->reactor);
    if (start_thread(resolver))
        return resolver;
    atomic_store(&resolver->owners, 1);
    pat__resolver_stop(resolver);
    return NULL;
}
