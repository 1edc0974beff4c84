/* Two workers want one lock. The winner crashes while its write is still on the way. */
#include "lesson.h"

#include <signal.h>
#include <unistd.h>

typedef struct {
    pid_t author;
    pat_lease lease;
} write_request;

/* What the lock protects. In SQL: UPDATE ... SET fence = :fence WHERE fence <= :fence. */
static struct {
    pid_t author;
    int64_t fence;
} report;

static bool store(write_request request) {
    if (request.lease.fence < report.fence)
        return false;
    report.author = request.author;
    report.fence = request.lease.fence;
    return true;
}

static int network[2];

static void worker(void) {
    pat_locks *locks =
        made(pat_locks_new(&(pat_locks_options){.name = "lesson", .lease_ms = 1000}, &err));
    write_request request = {.author = getpid()};
    while (!request.lease.held)
        run(pat_lock_acquire(locks, pat_cstr("report"), 10000, &request.lease));
    if (write(network[1], &request, sizeof request) > 0)
        pause(); /* For an answer. */
}

static write_request receive(void) {
    write_request request = {0};
    if (read(network[0], &request, sizeof request) != (ssize_t)sizeof request)
        claim(false, "a worker got the lock");
    printf("  worker %d holds the lock with fence %" PRId64 ", and sends a write\n",
           (int)request.author, request.lease.fence);
    return request;
}

static bool crash(pid_t process) {
    return kill(process, SIGKILL) == 0 && await(process) == -SIGKILL;
}

int main(void) {
    lesson_begin(
        "Lesson 5: a lease frees a crashed holder's lock, and a fence stops its late write");
    if (pipe(network) != 0)
        return EXIT_FAILURE;

    puts("Two processes ask for one lock, whose lease is 1 s.");
    spawn(worker);
    spawn(worker);
    close(network[1]);
    const write_request first = receive();

    puts("The network holds that write up, and the winner crashes without releasing.");
    claim(crash(first.author), "the winner was killed");
    const write_request second = receive();
    claim(pat_lease_left_ms(&first.lease) == 0,
          "the other got the lock only once the lease was over");
    claim(second.lease.fence > first.lease.fence, "its fence is larger");
    claim(store(second), "the store takes its write");

    puts("Now the dead winner's write arrives.");
    claim(!store(first) && report.author == second.author,
          "the store refuses the smaller fence, and keeps the newer report");

    crash(second.author);
    return lesson_end(
        "The winner did hold the lock when it wrote, so no check of its own could have\n"
        "helped. Only the store can refuse a late write, and the fence lets it.");
}
