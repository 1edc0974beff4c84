/* A process with many threads cannot safely fork, so each child is forked by a supervisor process.
 */
#include "process_pool.h"

#include <signal.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MAX_PROCESSES = 8, FIRST_OWN_DESCRIPTOR = 3 };

struct process_pool {
    size_t count;
    pid_t parents[MAX_PROCESSES];
    _Atomic pid_t children[MAX_PROCESSES];
};

void *shared_memory(size_t size) {
    void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    EXPECT(memory != MAP_FAILED);
    return memory;
}

static pid_t fork_dying_with_parent(void) {
    const pid_t parent = getpid(), pid = fork();
    if (pid == 0 && (prctl(PR_SET_PDEATHSIG, SIGKILL) != 0 || getppid() != parent))
        _exit(1);
    return pid;
}

static _Noreturn void supervise(process_pool *pool, size_t index, const campaign *c,
                                pool_work *work) {
    fatal_hook = NULL;
    closefrom(FIRST_OWN_DESCRIPTOR);
    for (uint64_t life = index;; life += MAX_PROCESSES) {
        int status;
        const pid_t child = fork_dying_with_parent();
        if (child == 0) {
            rng random = rng_new(life);
            work(c, &random);
            _exit(1);
        }
        pool->children[index] = child;
        if (waitpid(child, &status, 0) != child || !WIFSIGNALED(status) ||
            WTERMSIG(status) != SIGKILL)
            _exit(1);
    }
}

process_pool *pool_start(const campaign *c, size_t count, pool_work *work) {
    process_pool *pool = shared_memory(sizeof *pool);
    pool->count = count;
    for (size_t i = 0; i < count; i++) {
        const pid_t parent = fork_dying_with_parent();
        if (parent == 0)
            supervise(pool, i, c, work);
        EXPECT(parent > 0);
        pool->parents[i] = parent;
    }
    return pool;
}

void pool_disrupt(process_pool *pool, rng *random, int64_t pause_ms) {
    const size_t one = (size_t)rng_between(random, 0, (int64_t)pool->count - 1),
                 other = (one + 1) % pool->count;
    WAIT_UNTIL(pool->children[one] > 0 && pool->children[other] > 0);
    EXPECT_INT(kill(atomic_exchange(&pool->children[one], 0), SIGKILL), 0);
    EXPECT_INT(kill(pool->children[other], SIGSTOP), 0);
    sleep_ms(pause_ms);
    EXPECT_INT(kill(pool->children[other], SIGCONT), 0);
}

void pool_stop(process_pool *pool) {
    for (size_t i = 0; i < pool->count; i++) {
        int status;
        kill(pool->parents[i], SIGKILL);
        EXPECT(waitpid(pool->parents[i], &status, 0) > 0 && WIFSIGNALED(status));
    }
}
