#include "queue_access.h"

#include "kept.h"

#include <errno.h>

int with_queue(pat_client *db, const request *asked, queue_action *act) {
    const pat_queue_options shape = {.name = asked->operands[0],
                                     .max_payload = asked->number[OPT_MAX_PAYLOAD]};
    pat_error err;
    pat_queue *queue = pat_queue_new(&shape, &err);
    if (!queue)
        return report_error(&err);
    const int code = act(db, queue, asked);
    pat_queue_free(queue);
    return code;
}

int report_queue_error(const request *asked, const pat_error *err) {
    /* Only the message tells this apart from a key of another type, which a repair cannot mend. */
    if (err->status != PAT_EDATA || !strstr(err->message, "pat_queue_repair"))
        return report_error(err);
    return report_failure(
        EXIT_DATA, "a key of the queue was evicted or changed by hand (%s); run%s: %s",
        pat_status_name(err->status), asked->given & OPT(URL) ? ", with the same --url" : "",
        queue_command_line(asked, "repair"));
}

int perform_on_queue(pat_client *db, const request *asked, pat_op op) {
    pat_error err;
    return pat_run(db, op, &err) == PAT_OK ? EXIT_DONE : report_queue_error(asked, &err);
}

int read_payload(const request *asked, const char *operand, pat_str *payload) {
    const size_t most = (size_t)asked->number[OPT_MAX_PAYLOAD];
    *payload = pat_cstr(operand);
    if (operand && strcmp(operand, "-") == 0) {
        char *const input = keep_zeroes(most + 1);
        *payload = (pat_str){input, fread(input, 1, most + 1, stdin)};
        if (ferror(stdin))
            return report_failure(EXIT_IO, "cannot read the payload: %s", strerror(errno));
    }
    if (payload->len > most)
        return report_failure(EXIT_USAGE, "the payload is over %zu bytes; see --max-payload", most);
    return EXIT_DONE;
}

/* It uses no backslash, since a message would show that doubled. */
static const char *shell_word(const char *text) {
    static const char plain[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789:._-/@+,";
    if (!text[strspn(text, plain)])
        return text;
    const char *word = "'";
    for (const char *quote; (quote = strchr(text, '\'')); text = quote + 1)
        word = keep_format("%s%.*s'\"'\"'", word, (int)(quote - text), text);
    return keep_format("%s%s'", word, text);
}

const char *queue_command_line(const request *asked, const char *words) {
    const char *const name = asked->operands[0];
    return keep_format("patterns-cli queue %s %s%s", words, name[0] == '-' ? "-- " : "",
                       shell_word(name));
}
