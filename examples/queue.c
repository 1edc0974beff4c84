/* Pushes three jobs, and works until they are done or it gets Ctrl-C. One fails at first. */
#include <patterns.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>

static pat_client *db;

static void shut_down(int signal_number) {
    (void)signal_number;
    pat_client_interrupt(db); /* NOLINT(bugprone-signal-handler,cert-sig30-c): signal-safe. */
}

static pat_job_outcome send_mail(pat_worker *worker, const pat_job *job, void *arg) {
    int *left = arg;
    const bool fails = job->priority == 0 && job->attempt == 1;
    printf("%s, attempt %d: %s\n", job->payload.ptr, job->attempt, fails ? "failed" : "sent");
    if (fails) {
        pat_worker_explain(worker, job, pat_cstr("the mail server is busy"));
        return PAT_JOB_FAILED;
    }
    if (--*left == 0)
        pat_worker_stop(worker, NULL, NULL);
    return PAT_JOB_DONE;
}

int main(void) {
    const pat_client_options server = {.url = getenv("REDIS_URL")};
    const pat_queue_options options = {.name = "example:mail", .backoff_ms = 50};
    const pat_push_options urgent = {.priority = 9}, later = {.priority = 9, .delay_ms = 100};
    int left = 3;
    const pat_worker_options work = {.on_job = send_mail, .arg = &left};

    pat_error err;
    db = pat_client_new(&server, &err);
    pat_queue *mail = db ? pat_queue_new(&options, &err) : NULL;
    signal(SIGINT, shut_down);
    const bool ok =
        mail &&
        pat_run(db, pat_queue_push(mail, pat_cstr("newsletter"), NULL, NULL), &err) == PAT_OK &&
        pat_run(db, pat_queue_push(mail, pat_cstr("password reset"), &urgent, NULL), &err) ==
            PAT_OK &&
        pat_run(db, pat_queue_push(mail, pat_cstr("reminder"), &later, NULL), &err) == PAT_OK &&
        pat_worker_run(db, mail, &work, &err) == PAT_OK;
    if (!ok)
        fprintf(stderr, "%s\n", err.message);

    signal(SIGINT, SIG_DFL);
    pat_queue_free(mail);
    pat_client_free(db);
    return ok ? EXIT_SUCCESS : EXIT_FAILURE;
}
