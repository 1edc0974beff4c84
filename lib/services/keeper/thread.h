/* The thread, and the engine on it, that all thread keepers of one client share. It starts with the
 * first keeper and ends with the last. */
#ifndef PAT__KEEPER_THREAD_H
#define PAT__KEEPER_THREAD_H

#include "engine/runners/engine.h"

typedef struct pat__keeper_thread pat__keeper_thread;

/* A function to run on the thread. */
typedef struct pat__keeper_task {
    pat__link link;
    void (*run)(struct pat__keeper_task *task, pat__engine *engine);
} pat__keeper_task;

/* Returns a reference to client's thread, which it starts if need be, or NULL. The reference may
 * outlive the client. */
pat__keeper_thread *pat__keeper_thread_get(pat_client *client, pat_error *err);

/* Dropping the last reference closes the engine and ends the thread. That is complete when this
 * returns, unless the thread itself is the caller. */
void pat__keeper_thread_release(pat__keeper_thread *self);

/* Tasks run in the order in which they are posted. task must stay valid until run is called. */
void pat__keeper_thread_post(pat__keeper_thread *self, pat__keeper_task *task,
                             void (*run)(pat__keeper_task *task, pat__engine *engine));

bool pat__keeper_thread_is_current(const pat__keeper_thread *self);

/* Whether the calling thread, which may be any, is inside the client's on_event. */
bool pat__keeper_thread_in_event(const pat__keeper_thread *self);

/* Whether it belongs to the parent of this process. */
bool pat__keeper_thread_inherited(const pat__keeper_thread *self);

#endif
