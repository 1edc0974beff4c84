/* A process with many threads cannot safely fork, so each child has a keeper that does it. */
#include "crew.h"

#include <signal.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MAX_CREW = 8, FIRST_OWN_DESCRIPTOR = 3 };

struct crew {
    size_t count;
    pid_t parents[MAX_CREW];
    _Atomic pid_t children[MAX_CREW];
};

void *shared_memory(size_t size) {
    void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    EXPECT(memory != MAP_FAILED);
    return memory;
}

static pid_t fork_mortal(void) {
    const pid_t parent = getpid(), pid = fork();
    if (pid == 0 && (prctl(PR_SET_PDEATHSIG, SIGKILL) != 0 || getppid() != parent))
        _exit(1);
    return pid;
}

static _Noreturn void replace_for_ever(crew *team, size_t index, const campaign *c,
                                       crew_work *work) {
    fatal_hook = NULL;
    closefrom(FIRST_OWN_DESCRIPTOR);
    for (uint64_t life = index;; life += MAX_CREW) {
        int status;
        const pid_t child = fork_mortal();
        if (child == 0) {
            rng random = rng_new(life);
            work(c, &random);
            _exit(1);
        }
        team->children[index] = child;
        if (waitpid(child, &status, 0) != child || !WIFSIGNALED(status) ||
            WTERMSIG(status) != SIGKILL)
            _exit(1);
    }
}

crew *crew_start(const campaign *c, size_t count, crew_work *work) {
    crew *team = shared_memory(sizeof *team);
    team->count = count;
    for (size_t i = 0; i < count; i++) {
        const pid_t parent = fork_mortal();
        if (parent == 0)
            replace_for_ever(team, i, c, work);
        EXPECT(parent > 0);
        team->parents[i] = parent;
    }
    return team;
}

void crew_strike(crew *team, rng *random, int64_t pause_ms) {
    const size_t one = (size_t)rng_between(random, 0, (int64_t)team->count - 1),
                 other = (one + 1) % team->count;
    WAIT_UNTIL(team->children[one] > 0 && team->children[other] > 0);
    EXPECT_INT(kill(atomic_exchange(&team->children[one], 0), SIGKILL), 0);
    EXPECT_INT(kill(team->children[other], SIGSTOP), 0);
    sleep_ms(pause_ms);
    EXPECT_INT(kill(team->children[other], SIGCONT), 0);
}

void crew_stop(crew *team) {
    for (size_t i = 0; i < team->count; i++) {
        int status;
        kill(team->parents[i], SIGKILL);
        EXPECT(waitpid(team->parents[i], &status, 0) > 0 && WIFSIGNALED(status));
    }
}
