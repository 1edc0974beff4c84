/* A Lua script. The build makes one from each .lua file that has a shebang: see embed-lua.sh.
 *
 * A batch script serves several operations at once. Its KEYS are the shared keys and then each
 * item's keys; its ARGV is the shared arguments and then each item's. It replies with an array of
 * one result per item, where an error fails that item alone. One integer that concerns them all,
 * such as the time, may follow, and after that one more integer for each item. */
#ifndef PAT__SCRIPT_H
#define PAT__SCRIPT_H

#include "patterns/hiredis.h"

enum { PAT__SHA_LENGTH = 40 };

typedef struct {
    pat_str source;
    char sha[PAT__SHA_LENGTH + 1];
    pat_effect effect;
    bool batch;
    bool fold;          /* If all items have equal arguments, only the first one's are sent. */
    bool user_supplied; /* The application's: it may raise an error after a write. */
} pat__script;

#endif
