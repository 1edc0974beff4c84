/* A task runs one operation: its steps, its waits, its deadline and its cancellation. */
#ifndef PAT__TASK_H
#define PAT__TASK_H

#include "engine/pubsub/channel.h"
#include "engine/scheduler/wait_queue.h"

typedef struct pat__task pat__task;

/* What the tasks of an engine share. */
typedef struct {
    pat__reactor *reactor;
    pat__router *router;
    pat__channels *channels;
    pat__wait_queues wait_queues;
    uint64_t started; /* Tasks, ever. */
    bool interrupted; /* While it is set, operations end where they would wait. */
    bool closing;
    /* The task has ended, and is not touched again. outcome is NULL for success. */
    void (*on_done)(pat__task *task, const pat_error *outcome);
} pat__tasks;

struct pat__task {
    pat__submitter submitter;
    pat__tasks *tasks;
    void *owner;
    pat__op *op;       /* NULL once it has ended. */
    pat_status status; /* How it ended. */
    bool cancelled;
    bool has_waited; /* For a resource, so its duration says nothing about the server. */
    int64_t started_us;

    pat__timer timer;   /* Its deadline, or the end of a wait. */
    int64_t stalled_ms; /* pat__reactor_stalled_ms() when the deadline was set. */
    bool was_extended;
    size_t unresolved; /* Commands of this step that have neither a reply nor a failure. */
    bool waiting;      /* For its timer, a message, or its turn in a wait queue. */
    bool was_parked;   /* That wait is for its turn. */
    bool signalled;    /* Its channel has had an event since its last wait. */
    pat__listener *listener;
    pat__waiter waiter;
    pat_error *shortfall; /* Why its writes are less durable than was asked. */
};

/* Takes ownership of op. The task may end before this returns. */
void pat__task_start(pat__task *task, pat__tasks *tasks, void *owner, pat__op *op, int64_t now_us);

/* Ends a task that was cancelled or interrupted, if it can stop here. Returns whether it did. */
bool pat__task_try_to_stop(pat__task *task);

/* Steps the tasks that have reached the front of their wait queue. */
void pat__tasks_resume_woken(pat__tasks *tasks);

#endif
