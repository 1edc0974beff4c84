/* Many callers at once admit exactly the limit. */
#include "rig.h"

#include <stdatomic.h>
#include <sys/wait.h>
#include <unistd.h>

enum { RIVALS = 8, LIMIT = 200 };

DEPLOYMENT_FIXTURE(rig_setup, rig_teardown)

static void compete(size_t index, void *spent) {
    for (int i = 0; i < 70; i++)
        *(_Atomic int64_t *)spent += check(1 + (int64_t)index % 3).spent;
}

TEST(threads_admit_exactly_the_limit, EACH_ALGORITHM, .threaded = true) {
    use(per_minute(row, LIMIT));
    _Atomic int64_t spent = 0;
    threads_join(threads_start(RIVALS, compete, &spent));
    EXPECT_INT(spent, LIMIT);
}

/* Waits until start is closed, and exits with the number that it was allowed. */
static _Noreturn void race(const int start[2]) {
    char nothing;
    close(start[1]);
    EXPECT(read(start[0], &nothing, 1) == 0);
    int64_t allowed = 0;
    for (size_t batch = 1; batch <= 12; batch++)
        allowed += flood(batch);
    _exit((int)allowed);
}

TEST(processes_admit_exactly_the_limit, EACH_ALGORITHM) {
    use(on_server_time(row, LIMIT, AGES_MS));
    int start[2];
    pid_t rivals[RIVALS];
    EXPECT(pipe(start) == 0);
    for (size_t i = 0; i < RIVALS; i++) {
        EXPECT((rivals[i] = fork()) >= 0);
        if (rivals[i] == 0)
            race(start);
    }
    close(start[0]);
    close(start[1]);
    int allowed = 0;
    for (size_t i = 0; i < RIVALS; i++) {
        int status = 0;
        EXPECT(waitpid(rivals[i], &status, 0) == rivals[i] && WIFEXITED(status));
        allowed += WEXITSTATUS(status);
    }
    EXPECT_INT(allowed, LIMIT);
}
