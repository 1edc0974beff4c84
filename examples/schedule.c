/* A worker makes a report at each tick of a schedule. Meanwhile the program asks for one more, and
 * waits for its result. The worker is on a thread here, but could be on another machine. */
#include <patterns.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

static pat_client *db;
static pat_queue *reports;

static bool run(pat_op op) {
    pat_error err;
    const bool ok = pat_run(db, op, &err) == PAT_OK;
    if (!ok)
        fprintf(stderr, "%s\n", err.message);
    return ok;
}

static pat_job_outcome make_report(pat_worker *worker, const pat_job *job, void *arg) {
    static bool ticked, asked;
    (void)arg;
    printf("job %s: making the %s report\n", job->id.ptr, job->payload.ptr);
    if (strcmp(job->payload.ptr, "regular") == 0)
        ticked = true;
    else
        asked = true;
    if (ticked && asked) /* A real worker would go on. */
        pat_worker_stop(worker, NULL, NULL);

    pat_error err;
    if (pat_worker_set_result(worker, job, pat_cstr("42 orders"), &err) == PAT_OK)
        return PAT_JOB_DONE;
    pat_worker_explain(worker, job, pat_cstr(err.message));
    return PAT_JOB_FAILED;
}

static void *work(void *failed) {
    pat_error err;
    if (pat_worker_run(db, reports, &(pat_worker_options){.on_job = make_report}, &err) != PAT_OK) {
        fprintf(stderr, "%s\n", err.message);
        *(bool *)failed = true;
    }
    return NULL;
}

static bool ask_and_wait(void) {
    pat_pushed pushed;
    pat_job_status job = {0};
    const bool done = run(pat_queue_push(reports, pat_cstr("special"), NULL, &pushed)) &&
                      run(pat_queue_status(reports, pat_cstr(pushed.id), 60000, &job)) &&
                      job.state == PAT_STATE_DONE;
    printf("result: %s\n", done ? job.result.ptr : "none");
    pat_job_status_clear(&job);
    return done;
}

int main(void) {
    const pat_client_options server = {.url = getenv("REDIS_URL")};
    /* Without keep_done_ms there would be no result to wait for. */
    const pat_queue_options options = {.name = "example:reports", .keep_done_ms = 60000};
    const pat_str name = pat_cstr("every-second");

    pat_error err;
    db = pat_client_new(&server, &err);
    reports = db ? pat_queue_new(&options, &err) : NULL;
    if (!reports)
        fprintf(stderr, "%s\n", err.message);

    /* Every host may declare it at start-up. With five fields, "0 6 * * mon" is Mondays at six. */
    pthread_t worker;
    bool worker_failed = false;
    bool ok = reports &&
              run(pat_queue_schedule(reports, name, "* * * * * *", pat_cstr("regular"), NULL)) &&
              pthread_create(&worker, NULL, work, &worker_failed) == 0;
    if (ok) {
        ok = ask_and_wait();
        if (!ok)
            pat_client_interrupt(db);
        pthread_join(worker, NULL);
        ok = run(pat_queue_unschedule(reports, name, NULL)) && ok;
    }

    pat_queue_free(reports);
    pat_client_free(db);
    return ok && !worker_failed ? EXIT_SUCCESS : EXIT_FAILURE;
}
