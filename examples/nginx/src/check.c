/* The library writes its results when Redis answers, and the client may have gone by then. So a
 * check has a pool of its own, and is freed by whichever ends last: the pipeline or the wait. */
#include "check.h"

#include "client.h"
#include "limiting.h"
#include "log.h"
#include "session.h"

/* The pool's size, besides the outcomes. It is enough for one limit with a short key. */
enum { POOL_SIZE = 896 };

typedef struct {
    ngx_pool_t *pool;
    pat_ticket ticket; /* 0 once the pipeline has completed. */
    ngx_patterns_charges charges;
    pat_session session;
    pat_error *outcomes; /* Of each batch, and then of the session. */
    size_t op_count;

    ngx_http_request_t *r; /* NULL once the request has ended; the rest is then gone too. */
    ngx_patterns_request *request;
    ngx_patterns_lookup *lookup;
    ngx_http_cleanup_t *cleanup;
    ngx_event_t resume;
} check;

static void free_check(check *self) {
    pat_session_clear(&self->session);
    ngx_destroy_pool(self->pool);
}

static void end_wait(check *self) {
    self->cleanup->handler = NULL;
    self->r = NULL;
    ngx_patterns_release_worker();
    if (self->resume.posted) {
        ngx_delete_posted_event(&self->resume);
    }
    if (self->ticket)
        pat_cancel(ngx_patterns_client(), self->ticket);
    else
        free_check(self);
}

static void on_request_ended(void *data) {
    end_wait(data);
}

/* The request goes on from a posted event, so that nginx's work never runs inside the library. */
static void on_completed(const pat_error *outcome, void *arg) {
    (void)outcome;
    check *const self = arg;
    self->ticket = 0;
    for (size_t i = 0; i < self->op_count; i++)
        ngx_patterns_log_outcome(self->r ? self->r->connection->log : ngx_cycle->log,
                                 &self->outcomes[i]);
    ngx_patterns_charges_settle(&self->charges, self->outcomes);
    if (self->r) {
        ngx_post_event(&self->resume, &ngx_posted_events);
    } else {
        free_check(self);
    }
}

static ngx_int_t record_answers(check *self) {
    if (self->lookup &&
        !ngx_patterns_lookup_end(self->r, self->lookup, self->outcomes[self->op_count - 1].status,
                                 &self->session))
        return NGX_HTTP_INTERNAL_SERVER_ERROR;
    return self->charges.count > 0
               ? ngx_patterns_limits_apply(self->r, self->request, &self->charges)
               : 0;
}

static void on_resume(ngx_event_t *event) {
    check *const self = event->data;
    ngx_http_request_t *const r = self->r;
    ngx_connection_t *const connection = r->connection;
    /* If the client has gone, post_action may have redirected the request instead of ending it. A
     * redirect clears the context. */
    if (ngx_http_get_module_ctx(r, ngx_http_patterns_module) != self) {
        end_wait(self);
        return;
    }
    ngx_http_set_ctx(r, NULL, ngx_http_patterns_module);
    ngx_http_set_log_request(connection->log, r);
    self->request->refusal = record_answers(self);
    end_wait(self);

    r->read_event_handler = ngx_http_block_reading;
    r->write_event_handler = ngx_http_core_run_phases;
    ngx_http_core_run_phases(r);
    ngx_http_run_posted_requests(connection);
}

static check *new_check(const ngx_patterns_charges *charges, size_t op_count) {
    ngx_pool_t *const pool =
        ngx_create_pool(POOL_SIZE + op_count * sizeof(pat_error), ngx_cycle->log);
    if (!pool)
        return NULL;
    check *const self = ngx_palloc(pool, sizeof *self);
    pat_error *const outcomes = ngx_palloc(pool, op_count * sizeof *outcomes);
    if (self && outcomes) {
        *self = (check){.pool = pool,
                        .charges = *charges,
                        .outcomes = outcomes,
                        .op_count = op_count,
                        .resume = {.handler = on_resume, .data = self, .log = ngx_cycle->log}};
        if (ngx_patterns_charges_keep(&self->charges, pool))
            return self;
    }
    ngx_destroy_pool(pool);
    return NULL;
}

ngx_int_t ngx_patterns_check_start(ngx_http_request_t *r, ngx_patterns_request *request,
                                   const ngx_patterns_charges *charges,
                                   ngx_patterns_lookup *lookup) {
    ngx_http_cleanup_t *const cleanup = ngx_http_cleanup_add(r, 0);
    if (!cleanup || ngx_handle_read_event(r->connection->read, 0) != NGX_OK)
        return NGX_HTTP_INTERNAL_SERVER_ERROR;
    check *const self = new_check(charges, charges->batch_count + (lookup != NULL));
    if (!self)
        return NGX_HTTP_INTERNAL_SERVER_ERROR;

    pat_op ops[PAT_MAX_CHARGES + 1];
    ngx_patterns_charges_build(&self->charges, ops);
    if (lookup)
        ops[self->op_count - 1] =
            pat_session_touch(lookup->store->sessions, lookup->unread_id, &self->session);
    self->ticket = pat_start_all(ngx_patterns_client(), ops, self->op_count, self->outcomes,
                                 on_completed, self);
    if (!self->ticket) {
        ngx_patterns_log_outcome(r->connection->log, self->outcomes);
        free_check(self);
        return NGX_HTTP_INTERNAL_SERVER_ERROR;
    }

    self->r = r;
    self->request = request;
    self->lookup = lookup;
    self->cleanup = cleanup;
    cleanup->handler = on_request_ended;
    cleanup->data = self;
    ngx_http_set_ctx(r, self, ngx_http_patterns_module);
    ngx_patterns_hold_worker();
    r->read_event_handler = ngx_http_test_reading; /* Ends the request if the client goes away. */
    r->write_event_handler = ngx_http_request_empty_handler;
    return NGX_AGAIN;
}
