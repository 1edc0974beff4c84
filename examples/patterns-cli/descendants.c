#include "descendants.h"

#include <dirent.h>
#include <poll.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#ifdef __linux__
#include <sys/prctl.h>
#endif

void descendants_adopt(void) {
#ifdef __linux__
    prctl(PR_SET_CHILD_SUBREAPER, 1);
#endif
}

void die_with_parent(void) {
#ifdef __linux__
    prctl(PR_SET_PDEATHSIG, SIGKILL);
#endif
}

/* Returns 0 if it is gone. */
static pid_t parent_of(pid_t pid) {
    char path[32], line[256];
    snprintf(path, sizeof path, "/proc/%d/stat", (int)pid);
    FILE *file = fopen(path, "re");
    if (!file)
        return 0;
    line[fread(line, 1, sizeof line - 1, file)] = '\0';
    fclose(file);

    /* "PID (NAME) STATE PARENT", where NAME is any text. */
    const char *name_end = strrchr(line, ')');
    const size_t skipped = strlen(") S ");
    return name_end && strlen(name_end) > skipped ? (pid_t)strtol(name_end + skipped, NULL, 10) : 0;
}

static bool descends_from(pid_t pid, pid_t ancestor) {
    do
        pid = parent_of(pid);
    while (pid > 0 && pid != ancestor);
    return pid == ancestor;
}

void descendants_signal(int signal_number) {
    DIR *processes = opendir("/proc");
    if (!processes)
        return;
    const pid_t self = getpid();
    for (const struct dirent *entry; (entry = readdir(processes));) {
        const pid_t pid = (pid_t)strtol(entry->d_name, NULL, 10);
        if (pid > 0 && descends_from(pid, self))
            kill(pid, signal_number);
    }
    closedir(processes);
}

/* One pass can miss a process that is being forked, so it repeats until no child is left. */
void descendants_kill(void) {
    enum { LONGEST_PAUSE_MS = 250 };
    for (int pause_ms = 1;; pause_ms += pause_ms < LONGEST_PAUSE_MS) {
        pid_t reaped;
        while ((reaped = waitpid(-1, NULL, WNOHANG)) > 0)
            continue;
        if (reaped < 0)
            return;
        descendants_signal(SIGKILL);
        poll(NULL, 0, pause_ms);
    }
}
