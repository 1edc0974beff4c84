/* What both programs do around their groups. */
#include "harness.h"

#include <signal.h>
#include <stdio.h>

static bench_group *groups; /* In order of name. */
static bool is_quick;

void bench_register(bench_group *group) {
    bench_group **link = &groups;
    while (*link && strcmp((*link)->name, group->name) < 0)
        link = &(*link)->next;
    group->next = *link;
    *link = group;
}

const bench_group *bench_groups(void) {
    return groups;
}

const bench_group *bench_find_group(const char *name) {
    for (const bench_group *group = groups; group; group = group->next)
        if (strcmp(group->name, name) == 0)
            return group;
    fputs("The groups are:\n", stderr);
    for (const bench_group *group = groups; group; group = group->next)
        fprintf(stderr, "  %s\n", group->name);
    fatal("no group is named \"%s\"", name);
}

void bench_run_group(const bench_group *group) {
    bench_flush();
    bench_forget_scripts();
    group->run();
}

void bench_init(void) {
    signal(SIGPIPE, SIG_IGN); /* hiredis raises it when the server has gone. */
    setvbuf(stdout, NULL, _IOLBF, 0);
    bench_format_subjects();
}

void bench_set_quick(bool quick) {
    is_quick = quick;
}

bool bench_quick(void) {
    return is_quick;
}

size_t bench_scaled(size_t count) {
    return is_quick ? (count + 99) / 100 : count;
}
