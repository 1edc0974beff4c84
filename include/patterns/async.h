/* async - runs operations on the application's event loop: libuv, or any other.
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

/* Makes a client for an event loop other than libuv; options may be NULL. Watch pat_async_fd() for
 * reading, and call pat_async_dispatch() when it is readable. Nothing else is needed: replies,
 * deadlines and newly started work all make it readable. Returns NULL with PAT_EINVAL, PAT_ENOMEM,
 * or PAT_EUNAVAILABLE if descriptors have run out.
 *
 * Make it after fork(). A child's copy of its parent's client has no descriptor, and refuses work
 * with PAT_EINVAL. Closing that copy only calls closed, at once. */
pat_async *pat_async_new_embedded(const pat_client_options *options, pat_error *err);

/* The descriptor of an embedded client, or -1 for any other. It never changes. The client owns it:
 * do not read or close it, and stop watching it in the closed callback of pat_async_close(), after
 * which it is closed. */
int pat_async_fd(const pat_async *client);

/* Does a bounded amount of an embedded client's work, and runs its callbacks. It never blocks. If
 * work is left, the descriptor signals again, so it suits level and edge triggering. A needless
 * call is harmless. A call from one of the client's own callbacks, or for another kind of client,
 * is ignored. */
void pat_async_dispatch(pat_async *client);

/* Cancels all work as pat_cancel() does, lets every done callback run, calls closed, which may be
 * NULL, and frees the client. Keep the loop running until then. A NULL client is ignored, and
 * so is a second call before closed has run. */
void pat_async_close(pat_async *client, void (*closed)(void *arg), void *arg);

/* Starts op. done, which may be NULL, runs exactly once, later, on the loop. Returns 0, and done
 * never runs, only when memory is out or the client is closing (or NULL, or a parent process's);
 * the operation is consumed either way. */
PAT_MUST_USE pat_ticket pat_start(pat_async *client, pat_op op, pat_done_fn *done, void *arg);

/* Starts ops as one pipeline and nulls each. done runs once, when all have completed, with the
 * status that pat_run_all() would return. errs is NULL or has count entries and must stay valid
 * until then; the ops array need not. */
PAT_MUST_USE pat_ticket pat_start_all(pat_async *client, pat_op *ops, size_t count, pat_error *errs,
                                      pat_done_fn *done, void *arg);

/* Ends waiting and unsent work with PAT_ECANCELED. What is already sent reports its real outcome,
 * so a granted lock or job is never dropped unseen. A stale ticket is ignored. */
void pat_cancel(pat_async *client, pat_ticket ticket);

/* As pat_client_set_credentials(). Idle connections authenticate again when the loop next runs. */
pat_status pat_async_set_credentials(pat_async *client, const char *username, const char *password,
                                     pat_error *err);

/* As pat_client_reload_tls(). It blocks while it reads the files. */
pat_status pat_async_reload_tls(pat_async *client, pat_error *err);

PAT_END_DECLS
#endif
