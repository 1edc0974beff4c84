/* patterns-cli queue status */
#include "queue_access.h"

static const char *const state_names[] = {
    [PAT_STATE_UNKNOWN] = "unknown", [PAT_STATE_READY] = "ready", [PAT_STATE_DELAYED] = "delayed",
    [PAT_STATE_LEASED] = "leased",   [PAT_STATE_DONE] = "done",   [PAT_STATE_DEAD] = "dead",
};

static void report_job(const pat_job_status *job) {
    const bool unknown = job->state == PAT_STATE_UNKNOWN;
    report_value(text_value("state", pat_cstr(state_names[job->state])));
    report_value(absent_if(unknown, number_value("attempts", job->attempts)));
    report_value(absent_if(unknown, time_value("pushed", job->pushed_ms)));
    report_value(absent_if(job->ended_ms == 0, time_value("ended", job->ended_ms)));
    report_value(absent_if(job->state != PAT_STATE_DONE, text_value("result", job->result)));
    report_value(absent_if(job->state != PAT_STATE_DEAD, text_value("reason", job->reason)));
    if (unknown)
        report_warning("no job has this id: it was never pushed, or was removed, or is done and "
                       "not kept (see the workers' keep_done_ms)");
}

static int exit_code_for(pat_job_state state, bool waited) {
    if (state == PAT_STATE_UNKNOWN || state == PAT_STATE_DEAD)
        return EXIT_NO;
    return waited && state != PAT_STATE_DONE ? EXIT_BUSY : EXIT_DONE;
}

static int status(pat_client *db, const pat_queue *queue, const request *asked) {
    pat_job_status job;
    int code = perform_on_queue(
        db, asked,
        pat_queue_status(queue, pat_cstr(asked->operands[1]), asked_wait_ms(asked), &job));
    if (code == EXIT_DONE) {
        report_job(&job);
        code = exit_code_for(job.state, asked->given & OPT(WAIT));
    }
    pat_job_status_clear(&job);
    return code;
}

static int run_status(pat_client *db, const request *asked) {
    return with_queue(db, asked, status);
}

const command queue_status_command = {
    .topic = "queue",
    .verb = "status",
    .operands = "NAME ID",
    .min_operands = 2,
    .max_operands = 2,
    .accepts = OPT(WAIT),
    .own_meanings = {{OPT_WAIT, "For the job to end, or forever", NULL}},
    .summary = "Show a job's state, and its result or why it died",
    .details = "Exits with 1 if the job is dead or unknown, and with 75 if it has not ended after\n"
               "--wait. A job that is done is unknown unless its worker has keep_done_ms.",
    .run = run_status,
};
