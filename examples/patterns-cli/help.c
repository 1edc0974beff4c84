/* --help, made from the tables of commands and options. */
#include "command.h"

enum { HELP_COLUMN = 22 };

static const char exit_codes[] =
    "\nExit codes:\n"
    "   0  done                           71  out of memory or processes\n"
    "   1  the answer is no               74  input or output failed\n"
    "  64  bad usage                      75  the lock is held, or the job has not ended\n"
    "  65  the key holds something else   76  in doubt: the write may have happened\n"
    "  69  no server answered             77  credentials or rights refused\n"
    "  70  the server refused             79  the lock was lost\n";

static int print_name(const command *named) {
    return printf("%s%s%s", named->topic, named->verb ? " " : "", named->verb ? named->verb : "");
}

static void move_to_column(int used) {
    if (used + 2 > HELP_COLUMN)
        printf("\n%*s", HELP_COLUMN, "");
    else
        printf("%*s", HELP_COLUMN - used, "");
}

static void print_options(const char *heading, const command *named, uint64_t set) {
    if (set)
        printf("\n%s:\n", heading);
    for (option_id id = 0; id < OPTION_COUNT; id++) {
        const option spec = option_of(named, id);
        if (!set_has(set, id))
            continue;
        move_to_column(printf("  --%s %s", spec.name, spec.placeholder ? spec.placeholder : ""));
        if (spec.fallback)
            printf("%s (default: %s)\n", spec.help, spec.fallback);
        else
            puts(spec.help);
    }
}

static void print_command(const command *named) {
    fputs("Usage: patterns-cli ", stdout);
    print_name(named);
    printf(" [OPTION...]%s%s\n\n", named->operands[0] ? " " : "", named->operands);
    printf("%s.\n%s\n", named->summary, named->details);
    print_options("Required", named, named->needs);
    print_options("Options", named, named->accepts & ~named->needs);
}

static void print_commands(const char *topic) {
    puts("Usage: patterns-cli [OPTION...] COMMAND [ARGUMENT...]\n\n"
         "Inspects and repairs what libpatterns keeps in Redis. Each command has a --help.\n\n"
         "Commands:");
    for (const command *const *each = commands; *each; each++) {
        if (topic && strcmp(topic, (*each)->topic) != 0)
            continue;
        fputs("  ", stdout);
        move_to_column(2 + print_name(*each));
        puts((*each)->summary);
    }
}

void print_help(const request *asked) {
    if (asked->command)
        print_command(asked->command);
    else
        print_commands(asked->topic);
    print_options("Options of every command", NULL, GLOBAL_OPTIONS);
    puts("\nA TIME has a unit: 250ms, 90s, 15m, 2h or 7d.");
    if (!asked->topic)
        fputs(exit_codes, stdout);
}
