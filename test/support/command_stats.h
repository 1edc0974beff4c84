/* command_stats - which commands the primaries of snapshot.h have run. */
#ifndef SUPPORT_COMMAND_STATS_H
#define SUPPORT_COMMAND_STATS_H

#include <stddef.h>

typedef struct {
    char names[96][32]; /* As an ACL rule takes them, in byte order. */
    size_t count;
} command_list;

/* Lists the commands since CONFIG RESETSTAT, those in scripts included. It leaves out those that
 * set up a connection, and those of snapshot.h. */
void list_commands_used(command_list *out);

#endif
