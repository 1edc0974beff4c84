/* Prints what the builder made of a script: describe source|sha|origins|properties INDEX
 *
 * run.sh compiles it with SCRIPTS defined as a list of pointers into the header main.lua.h. */
#include "core/script.h"

#include <stdio.h>
#include <stdlib.h>

#ifdef SCRIPTS
#include "main.lua.h"
#else
static const pat__script placeholder; /* For the linters. */
#define SCRIPTS &placeholder
#endif

static void print_origins(const pat__script *script) {
    for (size_t i = 0; i < script->line_count; i++)
        printf("%s%s:%d", i > 0 ? " " : "", script->files[script->origins[i].file],
               script->origins[i].line);
}

static void print_properties(const pat__script *script) {
    const struct {
        bool holds;
        const char *name;
    } properties[] = {{script->effect.writes, "writes"},
                      {script->effect.repeatable, "repeatable"},
                      {script->effect.temporary, "temporary"},
                      {script->batch, "batch"},
                      {script->fold, "fold"}};
    const char *separator = "";
    for (size_t i = 0; i < PAT__COUNT(properties); i++)
        if (properties[i].holds) {
            printf("%s%s", separator, properties[i].name);
            separator = " ";
        }
}

int main(int argc, char **argv) {
    const pat__script *const scripts[] = {SCRIPTS};
    const size_t index = argc == 3 ? strtoul(argv[2], NULL, 10) : SIZE_MAX;
    if (index >= PAT__COUNT(scripts))
        return EXIT_FAILURE;
    const pat__script *const script = scripts[index];
    if (strcmp(argv[1], "source") == 0)
        printf("%.*s", (int)script->source.len, script->source.ptr ? script->source.ptr : "");
    else if (strcmp(argv[1], "sha") == 0)
        printf("%s", script->sha);
    else if (strcmp(argv[1], "origins") == 0)
        print_origins(script);
    else
        print_properties(script);
    return EXIT_SUCCESS;
}
