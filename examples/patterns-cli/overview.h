/* A count of the keys under a prefix, by what they hold. */
#ifndef CLI_OVERVIEW_H
#define CLI_OVERVIEW_H

#include <patterns.h>

/* Warns that a board looks empty, and reports the boards that are stored under its name. */
void report_stored_boards(pat_client *db, const char *name);

#endif
