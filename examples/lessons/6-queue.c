/* A producer and two workers, each a process. The first worker is killed in the middle of a job. */
#include "lesson.h"

#include <signal.h>
#include <unistd.h>

enum { JOBS = 3, FATAL_JOB = 2 };

typedef struct {
    int job, attempt;
} completion;

static pat_queue *queue;
static int completions[2];

static void producer(void) {
    for (int job = 1; job <= JOBS; job++) {
        const char payload = (char)('0' + job);
        run(pat_queue_push(queue, (pat_str){&payload, 1}, NULL, NULL));
        printf("  pushed job %d\n", job);
    }
}

static pat_queue_counts count_jobs(void) {
    pat_queue_counts counts;
    run(pat_queue_stats(queue, &counts));
    return counts;
}

/* pat_worker_run() does this for an application, and renews the lease of a long job too. */
static void work(int dies_in_job) {
    for (pat_queue_counts left = count_jobs(); left.ready + left.leased > 0; left = count_jobs()) {
        pat_jobs reserved;
        run(pat_queue_reserve(queue, 1, 5000, &reserved));
        if (reserved.count == 1) {
            const pat_job *job = &reserved.jobs[0];
            const completion done = {job->payload.ptr[0] - '0', job->attempt};
            printf("  began job %d, attempt %d\n", done.job, done.attempt);
            if (done.job == dies_in_job)
                raise(SIGKILL);
            if (write(completions[1], &done, sizeof done) > 0)
                run(pat_queue_ack(queue, job->receipt, NULL));
            printf("  finished job %d\n", done.job);
        }
        pat_jobs_clear(&reserved);
    }
}

static void doomed_worker(void) {
    work(FATAL_JOB);
}

static void healthy_worker(void) {
    work(0);
}

int main(void) {
    lesson_begin("Lesson 6: a job outlives the worker that was killed while doing it");
    queue = made(pat_queue_new(&(pat_queue_options){.name = "lesson", .lease_ms = 1000}, &err));
    if (pipe(completions) != 0)
        return EXIT_FAILURE;

    puts("A producer pushes three jobs.");
    claim(await(spawn(producer)) == 0 && count_jobs().ready == JOBS,
          "they wait, though the producer has gone");

    puts("A worker takes them one by one, each on a lease of 1 s.");
    claim(await(spawn(doomed_worker)) == -SIGKILL, "it was killed in the middle of job 2");
    claim(count_jobs().leased == 1, "the queue still has that job, as leased");

    puts("Another worker starts.");
    claim(await(spawn(healthy_worker)) == 0 && count_jobs().dead == 0, "it emptied the queue");

    close(completions[1]);
    int times[JOBS + 1] = {0}, attempt[JOBS + 1] = {0};
    for (completion done; read(completions[0], &done, sizeof done) > 0;) {
        times[done.job]++;
        attempt[done.job] = done.attempt;
    }
    claim(times[1] == 1 && times[2] == 1 && times[3] == 1, "every job was finished once");
    claim(attempt[FATAL_JOB] == 2, "job 2 took a second attempt");

    pat_queue_free(queue);
    return lesson_end(
        "A job leaves the queue when it is acknowledged, not when it is taken, as with\n"
        "LPOP. The price is that it may begin twice, so a handler must bear that.");
}
