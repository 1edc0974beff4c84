/* async - runs operations on the application's libuv loop.
 *
 * Call these functions on the loop's thread only. All that is started in one turn of the loop
 * leaves in one write per server. A client keeps its loop alive only while it has work. Like its
 * loop, it does not survive fork(). */
#ifndef PATTERNS_ASYNC_H
#define PATTERNS_ASYNC_H

#include "client.h"

PAT_BEGIN_DECLS

struct uv_loop_s;
typedef struct pat_async pat_async;

/* Names started work for pat_cancel(). Never 0. */
typedef uint64_t pat_ticket;

/* Receives an outcome, which is never NULL and lasts until the callback returns. The callback may
 * start, cancel and close. */
typedef void pat_done_fn(const pat_error *outcome, void *arg);

/* Makes a client on loop; options may be NULL. It connects when first used. Returns NULL with
 * PAT_EINVAL or PAT_ENOMEM. */
pat_async *pat_async_new(struct uv_loop_s *loop, const pat_client_options *options, pat_error *err);

/* Cancels all work as pat_cancel() does, lets every done callback run, frees the client and then
 * calls closed, which may be NULL. Keep the loop running until then. A NULL client is ignored, and
 * so is a second call before closed has run. */
void pat_async_close(pat_async *client, void (*closed)(void *arg), void *arg);

/* Starts op. done, which may be NULL, runs exactly once, later, on the loop. Returns 0, and done
 * never runs, only when memory is out or the client is closing (or NULL); the operation is consumed
 * either way. */
PAT_MUST_USE pat_ticket pat_start(pat_async *client, pat_op op, pat_done_fn *done, void *arg);

/* Starts ops as one pipeline and nulls each. done runs once, when all have completed, with the
 * status that pat_run_all() would return. errs is NULL or has count entries and must stay valid
 * until then; the ops array need not. */
PAT_MUST_USE pat_ticket pat_start_all(pat_async *client, pat_op *ops, size_t count, pat_error *errs,
                                      pat_done_fn *done, void *arg);

/* Ends waiting and unsent work with PAT_ECANCELED. What is already sent reports its real outcome,
 * so a granted lock or job is never dropped unseen. A stale ticket is ignored. */
void pat_cancel(pat_async *client, pat_ticket ticket);

PAT_END_DECLS
#endif
