/* A small game's backend: log in, play, see the leaderboard, log out. Start with routes.c.
 */
#include "app.h"
#include "routes.h"

#include <getopt.h>
#include <netdb.h>
#include <signal.h>
#include <stdlib.h>

enum { EXIT_USAGE = 2, MAX_PORT = 65535, MAX_LIMIT = 1000000000, MAX_WINDOW = 366 * 86400 };

static const char usage[] =
    "Usage: webapp [OPTION]...\n"
    "  --listen ADDRESS  numeric address to listen on (127.0.0.1)\n"
    "  --port PORT       port to listen on; 0 picks a free one (8080)\n"
    "  --limit COUNT     requests that one address may make in a window (10)\n"
    "  --window SECONDS  length of that window (10)\n"
    "The environment's REDIS_URL names the server (redis://127.0.0.1:6379).\n";

typedef struct {
    const char *host, *port;
    app_options app;
} settings;

static int64_t number(const char *option, const char *text, long long least, long long most) {
    char *end;
    const long long value = strtoll(text, &end, 10);
    if (end == text || *end || value < least || value > most) {
        fprintf(stderr, "webapp: %s takes a number from %lld to %lld\n", option, least, most);
        exit(EXIT_USAGE);
    }
    return value;
}

static settings read_settings(int argc, char **argv) {
    static const struct option options[] = {
        {"listen", required_argument, NULL, 'a'}, {"port", required_argument, NULL, 'p'},
        {"limit", required_argument, NULL, 'l'},  {"window", required_argument, NULL, 'w'},
        {"help", no_argument, NULL, 'h'},         {0},
    };
    settings s = {
        .host = "127.0.0.1",
        .port = "8080",
        .app = {.redis_url = getenv("REDIS_URL"), .limit = 10, .window_seconds = 10},
    };
    int option;
    while ((option = getopt_long(argc, argv, "h", options, NULL)) != -1 && option != '?') {
        switch (option) {
        case 'a':
            s.host = optarg;
            break;
        case 'p':
            number("--port", optarg, 0, MAX_PORT); /* getaddrinfo() would wrap it round. */
            s.port = optarg;
            break;
        case 'l':
            s.app.limit = number("--limit", optarg, 1, MAX_LIMIT);
            break;
        case 'w':
            s.app.window_seconds = number("--window", optarg, 1, MAX_WINDOW);
            break;
        default:
            fputs(usage, stdout);
            exit(EXIT_SUCCESS);
        }
    }
    if (option == '?' || optind < argc) {
        fputs(usage, stderr);
        exit(EXIT_USAGE);
    }
    return s;
}

static struct MHD_Daemon *listen_on(const settings *s, http_site *site) {
    const struct addrinfo hints = {.ai_flags = AI_NUMERICHOST | AI_NUMERICSERV,
                                   .ai_socktype = SOCK_STREAM};
    struct addrinfo *address;
    if (getaddrinfo(s->host, s->port, &hints, &address) != 0) {
        fputs("webapp: --listen takes an IPv4 or IPv6 address\n", stderr);
        return NULL;
    }
    struct MHD_Daemon *server = http_start(site, address->ai_addr);
    if (server) {
        const bool ipv6 = address->ai_family == AF_INET6;
        printf("Listening on http://%s%s%s:%d/\n", ipv6 ? "[" : "", s->host, ipv6 ? "]" : "",
               MHD_get_daemon_info(server, MHD_DAEMON_INFO_BIND_PORT)->port);
        fflush(stdout);
    } else {
        fprintf(stderr, "webapp: cannot listen on %s, port %s\n", s->host, s->port);
    }
    freeaddrinfo(address);
    return server;
}

/* Serves until SIGINT or SIGTERM. They are blocked first, so that no other thread takes them. */
static bool serve(const settings *s, const app_state *app) {
    sigset_t stop;
    sigemptyset(&stop);
    sigaddset(&stop, SIGINT);
    sigaddset(&stop, SIGTERM);
    pthread_sigmask(SIG_BLOCK, &stop, NULL);

    http_site site = {routes, app};
    struct MHD_Daemon *server = listen_on(s, &site);
    if (!server)
        return false;
    int received;
    sigwait(&stop, &received);
    MHD_stop_daemon(server);
    return true;
}

int main(int argc, char **argv) {
    const settings s = read_settings(argc, argv);
    app_state app;
    pat_error err;
    bool served = false;
    if (app_open(&app, &s.app, &err))
        served = serve(&s, &app);
    else
        fprintf(stderr, "webapp: %s\n", err.message);
    app_close(&app);
    return served ? EXIT_SUCCESS : EXIT_FAILURE;
}
