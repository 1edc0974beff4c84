/* A Lua script. The build makes one, or an array of variants, from each .lua file that has a
 * shebang: see docs/scripts.md.
 *
 * A batch script serves several operations at once. Its KEYS are the shared keys and then each
 * item's keys; its ARGV is the shared arguments and then each item's. It replies with an array of
 * one result per item, where an error fails that item alone. One integer that concerns them all,
 * such as the time, may follow, and after that one more integer for each item. */
#ifndef PAT__SCRIPT_H
#define PAT__SCRIPT_H

#include "core/effect.h"
#include "core/text.h"

enum { PAT__SHA_LENGTH = 40 };

/* Where a line of the embedded source was written. */
typedef struct {
    uint16_t file; /* An index into the script's files. */
    uint16_t line;
} pat__script_origin;

typedef struct pat__script {
    pat_str source;
    char sha[PAT__SHA_LENGTH + 1];
    pat__effect effect;
    bool batch;
    bool fold; /* If all items have equal arguments, only the first one's are sent. */
    const struct pat__script *lone; /* A variant for one item, which replies with that item. */
    bool user_supplied; /* From pat_script_new(), so it may raise an error after a write. */

    /* For error messages. A user-supplied script has none of these. */
    const char *const *files;
    const pat__script_origin *origins; /* One for each line of source. */
    size_t line_count;
} pat__script;

/* Copies the text of a server error to out, which has size bytes, and terminates it. Each position
 * in the script, such as "user_script:12", becomes the .lua file and line. script may be NULL. */
void pat__locate_script_error(const pat__script *script, const char *error, char *out, size_t size);

#endif
