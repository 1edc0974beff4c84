/* A busy worker learns of a schedule that was declared while it was not subscribed. */
#include "rig.h"
#include "support/app_loop.h"

FIXTURE(stepped_setup, stepped_teardown)

static const pat_job *held;

static pat_job_outcome hold(pat_worker *worker, const pat_job *job, void *arg) {
    (void)worker, (void)arg;
    held = job;
    return PAT_JOB_LATER;
}

TEST(a_worker_with_no_room_fires_a_schedule_whose_message_it_missed) {
    app_open((pat_client_options){.url = stepped.server->url});
    PUSH(S("long"));
    pat_worker *const worker = START(.on_job = hold);
    APP_UNTIL(held != NULL && server_calls(stepped.server, "ssubscribe") > 0);
    app_turns();
    EXPECT_INT(server_integer(stepped.server, "CLIENT KILL TYPE pubsub"), 1);
    RUN_OK(client, pat_queue_schedule(queue, S("often"), "* * * * * *", S(""), NULL));
    set_clock(MINUTE_MS);
    APP_UNTIL(counts().ready > 0);
    pat_worker_stop(worker, NULL, NULL);
    pat_worker_finish(worker, held, PAT_JOB_DONE);
    app_close();
}
