#include "command_stats.h"

#include "snapshot.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void add_command(command_list *list, const char *name) {
    static const char *const ignored[] = {
        "config|", "info",    "auth",     "hello",  "client|", "select", "ping",    "role",
        "cluster", "command", "replconf", "asking", "keys",    "dump",   "restore", "flushdb"};
    for (size_t i = 0; i < COUNT_OF(ignored); i++)
        if (strncmp(name, ignored[i], strlen(ignored[i])) == 0)
            return;
    for (size_t i = 0; i < list->count; i++)
        if (strcmp(name, list->names[i]) == 0)
            return;
    if (list->count == COUNT_OF(list->names))
        fatal("command_stats: too many commands");
    (void)snprintf(list->names[list->count++], sizeof list->names[0], "%s", name);
}

static int by_name(const void *a, const void *b) {
    return strcmp(a, b);
}

void list_commands_used(command_list *out) {
    out->count = 0;
    for (size_t i = 0; snapshot_primary(i); i++) {
        redisReply *const info = redisCommand(snapshot_primary(i), "INFO commandstats");
        char name[sizeof out->names[0]];
        for (const char *line = info->str; (line = strstr(line, "cmdstat_")) != NULL; line++)
            if (sscanf(line, "cmdstat_%31[^:]", name) == 1)
                add_command(out, name);
        freeReplyObject(info);
    }
    qsort(out->names, out->count, sizeof out->names[0], by_name);
}
