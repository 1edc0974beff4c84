/* patterns-cli: an operator's tool, on the library's public interface alone. */
#include "command.h"
#include "kept.h"

#include <fcntl.h>
#include <locale.h>
#include <stdlib.h>
#include <unistd.h>

/* Opens /dev/null in place of each closed standard stream. Otherwise a socket could get that
 * descriptor and receive the output. The access mode is the wrong one, so using the stream still
 * fails. */
static bool occupy_closed_streams(void) {
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        if (fcntl(fd, F_GETFD) < 0 &&
            open("/dev/null", fd == STDIN_FILENO ? O_WRONLY : O_RDONLY) < 0)
            return false;
    return true;
}

static int report_usage_error(const request *asked) {
    const char *verb = asked->command ? asked->command->verb : NULL;
    return report_failure(EXIT_USAGE, "%s; see 'patterns-cli %s%s%s%s--help'", asked->usage_error,
                          asked->topic ? asked->topic : "", asked->topic ? " " : "",
                          verb ? verb : "", verb ? " " : "");
}

static int run_command(const request *asked) {
    char *url = asked->text[OPT_URL];
    const pat_client_options server = {
        .url = url ? url : getenv("REDIS_URL"),
        .timeout_ms = asked->number[OPT_TIMEOUT],
        .tls_ca_file = asked->text[OPT_TLS_CA],
        .tls_cert_file = asked->text[OPT_TLS_CERT],
        .tls_key_file = asked->text[OPT_TLS_KEY],
        .tls_server_name = asked->text[OPT_TLS_NAME],
        .sentinel_username = getenv("REDIS_SENTINEL_USERNAME"),
        .sentinel_password = getenv("REDIS_SENTINEL_PASSWORD"),
    };
    if (server.url && !server.url[0])
        return report_failure(EXIT_USAGE, "REDIS_URL is set, but empty");

    pat_error err;
    pat_client *db = pat_client_new(&server, &err);
    if (url && strchr(url, '@'))
        memset(url, 'x', strlen(url)); /* Takes the password out of what ps shows. */
    if (!db)
        return report_error(&err);
    const int code = asked->command->run(db, asked);
    pat_client_free(db);
    return code;
}

static int answer(const request *asked) {
    if (asked->given & OPT(JSON))
        report_in_json(asked->command && asked->command->runs_program ? stderr : stdout);
    if (asked->usage_error[0])
        return report_usage_error(asked);

    if (asked->given & OPT(HELP))
        print_help(asked);
    else if (asked->command && !(asked->given & OPT(VERSION)))
        return run_command(asked);
    else if (asked->given & OPT(JSON))
        report_value(text_value("version", pat_cstr(pat_version())));
    else
        printf("patterns-cli %s\n", pat_version());
    return EXIT_DONE;
}

int main(int argc, char **argv) {
    if (!occupy_closed_streams())
        return EXIT_SYSTEM;
    setlocale(LC_CTYPE, "");
    setvbuf(stderr, NULL, _IOLBF, 0);

    request asked;
    request_parse(&asked, argc > 0 ? argv + 1 : argv);
    const int code = report_end(answer(&asked));
    free_kept_memory();
    return code;
}
