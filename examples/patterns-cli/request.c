/* Reads the command line. Options may stand anywhere before "--" or a program to run. */
#include "command.h"

#include <stdarg.h>

const command *const commands[] = {
    &health_command,         &overview_command,
    &sessions_list_command,  &sessions_revoke_command,
    &limit_show_command,     &limit_reset_command,
    &limit_block_command,    &limit_unblock_command,
    &board_command,          &queue_stats_command,
    &queue_push_command,     &queue_status_command,
    &queue_dead_command,     &queue_retry_command,
    &queue_purge_command,    &queue_pause_command,
    &queue_resume_command,   &queue_schedules_command,
    &queue_schedule_command, &queue_unschedule_command,
    &queue_repair_command,   &counter_command,
    &stream_command,         &locks_command,
    &lock_command,           NULL,
};

__attribute__((format(printf, 2, 3))) static void usage_error(request *asked, const char *format,
                                                              ...) {
    if (asked->usage_error[0])
        return;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(asked->usage_error, sizeof asked->usage_error, format, arguments);
    va_end(arguments);
}

option option_of(const command *named, option_id id) {
    option spec = options[id];
    for (size_t i = 0; named && i < MAX_OWN_MEANINGS; i++) {
        const own_meaning *const own = &named->own_meanings[i];
        if (own->help && own->id == id) {
            spec.help = own->help;
            spec.fallback = own->fallback;
        }
    }
    return spec;
}

static option_id find_option(const char *argument, size_t len) {
    if (strcmp(argument, "-h") == 0)
        return OPT_HELP;
    option_id id = 0;
    while (id < OPTION_COUNT && !(argument[1] == '-' && len == 2 + strlen(options[id].name) &&
                                  memcmp(argument + 2, options[id].name, len - 2) == 0))
        id++;
    return id;
}

/* Returns how many arguments it used. */
static size_t take_option(request *asked, char **arguments) {
    const size_t len = strcspn(arguments[0], "=");
    const bool joined = arguments[0][len] == '=';
    const option_id id = find_option(arguments[0], len);
    if (id == OPTION_COUNT) {
        arguments[0][len] = '\0'; /* Its value may be a secret. */
        usage_error(asked, "unknown option %s", quoted(arguments[0]).text);
        return 1;
    }

    const option *spec = &options[id];
    asked->given |= UINT64_C(1) << id;
    if (spec->kind == TAKES_NOTHING) {
        if (joined)
            usage_error(asked, "--%s takes no value", spec->name);
        return 1;
    }
    char *text = joined ? arguments[0] + len + 1 : arguments[1];
    asked->text[id] = text;
    if (!text || !option_read(spec, text, &asked->number[id])) {
        char wanted[160];
        option_describe(spec, wanted, sizeof wanted);
        usage_error(asked, "--%s needs %s", spec->name, wanted);
    }
    return joined || !text ? 1 : 2;
}

static void take_name(request *asked, const char *word) {
    for (const command *const *each = commands; *each; each++) {
        const command *known = *each;
        if (!asked->topic && strcmp(known->topic, word) == 0) {
            asked->topic = known->topic;
            asked->command = known->verb ? NULL : known;
            return;
        }
        if (asked->topic && strcmp(known->topic, asked->topic) == 0 &&
            strcmp(known->verb, word) == 0) {
            asked->command = known;
            return;
        }
    }
    usage_error(asked, "unknown command %s", quoted(word).text);
}

static void refuse_surplus(request *asked, const char *word) {
    const char *const advice = asked->command->surplus_advice;
    usage_error(asked, "unexpected argument %s%s%s", quoted(word).text, advice ? "; " : "",
                advice ? advice : "");
}

static void check_complete(request *asked, size_t operand_count) {
    const command *named = asked->command;
    if (!named) {
        usage_error(asked, "a command is missing");
        return;
    }
    if (operand_count < named->min_operands || (named->runs_program && !asked->program))
        usage_error(asked, "expected %s", named->operands);
    for (option_id id = 0; id < OPTION_COUNT; id++) {
        const bool given = set_has(asked->given, id);
        if (given && !set_has(GLOBAL_OPTIONS | named->accepts | named->needs, id))
            usage_error(asked, "--%s is no option of this command", options[id].name);
        if (!given && set_has(named->needs, id))
            usage_error(asked, "--%s is missing", options[id].name);
        const option spec = option_of(named, id);
        if (!given && spec.fallback)
            option_read(&spec, spec.fallback, &asked->number[id]);
    }
}

void request_parse(request *asked, char **arguments) {
    *asked = (request){0};
    size_t operand_count = 0;
    bool options_ended = false;
    while (*arguments && !asked->program) {
        const char *word = *arguments;
        size_t used = 1;
        if (!options_ended && strcmp(word, "--") == 0)
            options_ended = true;
        else if (!options_ended && word[0] == '-' && word[1])
            used = take_option(asked, arguments);
        else if (!asked->topic && strcmp(word, "help") == 0)
            asked->given |= OPT(HELP);
        else if (!asked->command)
            take_name(asked, word);
        else if (operand_count < asked->command->max_operands)
            asked->operands[operand_count++] = word;
        else if (asked->command->runs_program)
            asked->program = arguments;
        else
            refuse_surplus(asked, word);
        arguments += used;
    }
    if (!(asked->given & (OPT(HELP) | OPT(VERSION))))
        check_complete(asked, operand_count);
}
