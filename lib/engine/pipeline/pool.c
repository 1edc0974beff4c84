#include "engine/pipeline/pool.h"

/* Durable writes that wait together share one connection, so a few are enough. */
enum { MAX_DURABLE = 32 };

typedef struct {
    size_t open, blocking, durable;
} usage;

static pat__dedicated *dedicated_at(pat__link *link) {
    return PAT__CONTAINER_OF(link, pat__dedicated, link);
}

void pat__pool_init(pat__pool *pool, pat__endpoint *endpoint) {
    pool->endpoint = endpoint;
    pat__list_init(&pool->connections);
    pat__list_init(&pool->blocking);
    pat__list_init(&pool->durable);
    pat__list_init(&pool->slices);
}

void pat__pool_close(pat__pool *pool) {
    PAT__EACH (at, &pool->connections)
        pat__dedicated_free(dedicated_at(at));
}

void pat__pool_add(pat__pool *pool, pat__command *command) {
    command->delivery.obstacle =
        "no dedicated connection became free; see max_dedicated_connections";
    pat__command_move(command, PAT__AWAITING_DEDICATED,
                      !command->blocking  ? &pool->durable
                      : command->is_slice ? &pool->slices
                                          : &pool->blocking);
}

static usage advance_all(pat__pool *pool) {
    usage used = {0};
    PAT__EACH (at, &pool->connections) {
        pat__dedicated *const dedicated = dedicated_at(at);
        if (!pat__dedicated_advance(dedicated)) {
            pat__dedicated_free(dedicated);
            continue;
        }
        used.open++;
        used.blocking += dedicated->use == PAT__BLOCKING;
        used.durable += dedicated->use == PAT__DURABLE;
    }
    return used;
}

static pat__dedicated *find_idle(pat__pool *pool) {
    PAT__EACH (at, &pool->connections) {
        pat__dedicated *const dedicated = dedicated_at(at);
        if (dedicated->use != PAT__IDLE || dedicated->retired || !dedicated->pipeline.connection)
            continue;
        /* The server may have closed it while nobody was watching. */
        pat__connection_poll(dedicated->pipeline.connection);
        if (dedicated->pipeline.connection)
            return dedicated;
    }
    return NULL;
}

/* Gives the first waiting command a connection, or fails it if memory is out. Returns false if it
 * has to go on waiting. */
static bool serve_first(pat__pool *pool, pat__list *waiting, usage *used, pat__dedicated **given) {
    pat__command *const command = pat__command_at(waiting->next);
    *given = find_idle(pool);
    if (!*given && used->open >= pool->endpoint->reactor->config->max_dedicated)
        return false;
    if (!*given && (*given = pat__dedicated_open(pool->endpoint)) != NULL) {
        pat__list_move(&pool->connections, &(*given)->link);
        used->open++;
    }
    if (!*given) {
        pat__command_fail(command, &pat__no_memory);
        return true;
    }
    command->delivery.obstacle = "a dedicated connection could not be opened in time";
    pat__dedicated_assign(*given, command);
    return true;
}

static bool is_same_durability(const pat__durability *a, const pat__durability *b) {
    return a->replicas == b->replicas && a->fsync == b->fsync && a->wait_ms == b->wait_ms;
}

static void serve_durable(pat__pool *pool, usage *used) {
    pat__dedicated *given;
    for (; !pat__list_empty(&pool->durable) && used->durable < MAX_DURABLE &&
           serve_first(pool, &pool->durable, used, &given);
         used->durable++)
        PAT__EACH (at, &pool->durable)
            if (given &&
                is_same_durability(&pat__command_at(at)->op->durability, &given->durability))
                pat__dedicated_assign(given, pat__command_at(at));
}

static void serve_blocking(pat__pool *pool, pat__list *waiting, usage *used) {
    const size_t cap = pool->endpoint->reactor->config->max_dedicated;
    pat__dedicated *given;
    while (!pat__list_empty(waiting) && used->blocking < cap - cap / 4 &&
           serve_first(pool, waiting, used, &given))
        used->blocking++;
}

void pat__pool_flush(pat__pool *pool) {
    usage used = advance_all(pool);
    if (!pat__pool_has_waiting(pool))
        return;
    serve_durable(pool, &used);
    serve_blocking(pool, &pool->blocking, &used);
    serve_blocking(pool, &pool->slices, &used);
    PAT__EACH (at, &pool->slices)
        pat__command_decline(pat__command_at(at));
    advance_all(pool);
}

void pat__pool_retire(pat__pool *pool, bool server_replaced) {
    PAT__EACH (at, &pool->connections) {
        pat__dedicated *const dedicated = dedicated_at(at);
        dedicated->retired = true;
        if (server_replaced) {
            dedicated->pipeline.give_up_ms = pool->endpoint->reactor->config->silence_ms;
            pat__pipeline_withdraw(&dedicated->pipeline, true);
        }
    }
}
