/* Messages name the part at fault and do not quote it: in a mistyped URL any part may be the
 * password. */
#include "engine/net/url.h"

#include "core/error.h"
#include "core/number.h"
#include "core/token.h"
#include "engine/net/url_query.h"

#include <arpa/inet.h>
#include <openssl/crypto.h>
#include <stdlib.h>
#include <sys/un.h>

enum { DEFAULT_PORT = 6379, DEFAULT_SENTINEL_PORT = 26379, MAX_URL = 65536 };

typedef struct {
    pat__url *url;
    char *free_space;
    pat_error *err;
} parser;

static bool reject(const parser *p, const char *fault) {
    return pat__error(p->err, PAT_EINVAL, "bad URL: %s", fault);
}

static bool holds_any(pat_str text, const char *characters) {
    for (; *characters && text.len > 0; characters++)
        if (memchr(text.ptr, *characters, text.len))
            return true;
    return false;
}

static bool unescape(parser *p, const char *part, pat_str text, pat_str *plain) {
    char *const start = p->free_space;
    char *to = start;
    for (size_t i = 0; i < text.len; i++) {
        if (text.ptr[i] != '%') {
            *to++ = text.ptr[i];
            continue;
        }
        const int high = i + 2 < text.len ? pat__hex_digit(text.ptr[i + 1]) : -1;
        const int low = high >= 0 ? pat__hex_digit(text.ptr[i + 2]) : -1;
        if (low < 0)
            return pat__error(
                p->err, PAT_EINVAL,
                "bad URL: the %s has a broken percent-escape; write %% itself as %%25", part);
        *to++ = (char)(high * 16 + low);
        i += 2;
    }
    *to = '\0';
    *plain = (pat_str){start, (size_t)(to - start)};
    p->free_space = to + 1;
    return true;
}

static bool parse_digits(pat_str text, int64_t most, int64_t *value) {
    return pat__parse_int(text, value) && text.ptr[0] != '-' && *value <= most;
}

static bool parse_db(parser *p, pat_str text) {
    return parse_digits(text, INT32_MAX, &p->url->db) ||
           reject(p, "the database (db) must be a number from 0 up, as in redis://host:6379/2");
}

/* Call it after the scheme and the path have been read. */
static bool apply_query(parser *p, pat_str text, bool has_db) {
    pat__url *const url = p->url;
    const int64_t db_in_path = url->db;
    pat__url_query query;
    if (!pat__url_query_parse(text, &query, p->err) || (query.db.ptr && !parse_db(p, query.db)))
        return false;
    if (has_db && url->db != db_in_path)
        return reject(p, "the path and the parameter db name different databases");
    if (url->tls && query.tls == PAT__NO)
        return reject(p, "the scheme asks for TLS, and the parameter ssl or tls turns it off");
    url->tls |= query.tls == PAT__YES;
    if (url->tls && url->seeds[0].port == 0)
        return reject(p, "a unix socket has no TLS; remove the parameter ssl or tls");
    if (!url->tls && query.verify == PAT__YES)
        return reject(p, "ssl_cert_reqs asks for a certificate, but TLS is off; use rediss://");
    url->skip_verify = query.verify == PAT__NO;
    return true;
}

/* Takes the credentials off the front. They end at the last '@', so that a password which was
 * pasted in without escapes still works. */
static bool parse_credentials(parser *p, pat_str *rest, const char *at) {
    if (!at)
        return true;
    pat_str password = {rest->ptr, (size_t)(at - rest->ptr)};
    *rest = pat__skip(*rest, password.len + 1);
    const pat_str user = pat__split(&password, ':');
    p->url->lone_credential = !password.ptr;
    if (holds_any(user, "/?#"))
        return reject(p, "the user holds / ? or #; percent-escape it, and any @ after the host");
    if (p->url->lone_credential)
        return unescape(p, "password", user, &p->url->password);
    return unescape(p, "user", user, &p->url->username) &&
           unescape(p, "password", password, &p->url->password);
}

static bool is_ipv6(const char *host) {
    char address[PAT__MAX_HOST + 1];
    struct in6_addr parsed;
    *pat__join(address, PAT__PARTS({host, strcspn(host, "%")})) = '\0';
    return inet_pton(AF_INET6, address, &parsed) == 1;
}

static bool parse_seed(parser *p, pat_str text, bool needs_port, pat__address *seed) {
    const bool bracketed = pat__starts_with(text, PAT__LIT("["));
    pat_str port_text = bracketed ? pat__skip(text, 1) : text;
    pat_str host = pat__split(&port_text, bracketed ? ']' : ':');
    if (bracketed && (!port_text.ptr || pat__split(&port_text, ':').len > 0))
        return reject(p, "an IPv6 host is written in brackets, as in [::1]:6379");
    if (!bracketed && holds_any(port_text, ":"))
        return reject(p, "the host has several colons before its port; put an IPv6 address in "
                         "brackets, as in [::1]:6379");
    if (host.len == 0)
        return reject(p, "the host is missing");
    if (needs_port && !port_text.ptr)
        return reject(p, "it has neither a scheme nor a port; write redis://host or host:port");

    int64_t port = p->url->sentinel ? DEFAULT_SENTINEL_PORT : DEFAULT_PORT;
    if (port_text.ptr && (!parse_digits(port_text, UINT16_MAX, &port) || port == 0))
        return reject(p, "the port must be a number from 1 to 65535");
    if (!unescape(p, "host", host, &host))
        return false;
    if (!pat__address_set(seed, host, port) ||
        (bracketed ? !is_ipv6(seed->host) : holds_any(host, ":%[")))
        return reject(p, "the host is neither a name nor an IP address");
    return true;
}

static bool make_seeds(parser *p, size_t count) {
    if (count > PAT__MAX_SEEDS)
        return reject(p, "it lists more than 64 hosts; a few are enough");
    p->url->seeds = calloc(count, sizeof *p->url->seeds);
    p->url->seed_count = count;
    return p->url->seeds || pat__out_of_memory(p->err);
}

static bool parse_servers(parser *p, pat_str text, bool needs_port) {
    pat__url *const url = p->url;
    if (holds_any(text, "#"))
        return reject(p, "a fragment or a comment (#) is not supported");
    pat_str rest = pat__split(&text, '?');
    pat_str hosts = pat__split(&rest, '/');
    size_t count = 1;
    for (size_t i = 0; i < hosts.len; i++)
        count += hosts.ptr[i] == ',';
    if (!make_seeds(p, count))
        return false;
    for (size_t i = 0; i < count; i++)
        if (!parse_seed(p, pat__trim(pat__split(&hosts, ',')), needs_port, &url->seeds[i]))
            return false;

    if (url->sentinel && !unescape(p, "service", pat__split(&rest, '/'), &url->service))
        return false;
    if (url->sentinel && url->service.len == 0)
        return reject(p, "the service name is missing, as in redis+sentinel://host:26379/mymaster");
    const pat_str db = pat__split(&rest, '/');
    if (rest.len > 0)
        return reject(p, "the path goes on after the database (db)");
    return (db.len == 0 || parse_db(p, db)) && apply_query(p, text, db.len > 0);
}

/* The last '@' that the path follows. Paths hold others, as in /run/redis@main.sock. */
static const char *end_of_unix_credentials(pat_str rest) {
    if (pat__starts_with(rest, PAT__LIT("/")))
        return NULL;
    for (size_t end = rest.len; end >= 2; end--)
        if (rest.ptr[end - 2] == '@' && rest.ptr[end - 1] == '/')
            return &rest.ptr[end - 2];
    return NULL;
}

static bool parse_unix(parser *p, pat_str rest) {
    if (!parse_credentials(p, &rest, end_of_unix_credentials(rest)))
        return false;
    pat_str path = pat__split(&rest, '?');
    if (!unescape(p, "path", path, &path))
        return false;
    while (path.len > 0 && path.ptr[path.len - 1] == '/')
        path.len--;
    if (!pat__starts_with(path, PAT__LIT("/")) || memchr(path.ptr, '\0', path.len))
        return reject(p, "the socket's path must be absolute, as in unix:///run/redis.sock");
    const size_t longest = sizeof((struct sockaddr_un){0}).sun_path - 1;
    if (path.len > longest)
        return pat__error(
            p->err, PAT_EINVAL,
            "bad URL: the socket's path is too long: %zu bytes, and the system takes %zu", path.len,
            longest);
    if (!make_seeds(p, 1))
        return false;
    pat__join(p->url->seeds[0].host, &path, 1);
    return apply_query(p, rest, false);
}

static bool parse_bare(parser *p, pat_str text) {
    if (text.ptr[0] == '/')
        return reject(p, "the scheme is missing; write a socket's path as unix:///path");
    if (holds_any(text, "@") || memmem(text.ptr, text.len, ":/", 2))
        return reject(p, "the scheme is missing or mistyped; begin with redis://");
    return parse_servers(p, text, true);
}

/* Takes word off the front of text, if it is there in any case. */
static bool take_prefix(pat_str *text, pat_str word) {
    const bool found =
        text->len >= word.len && pat__equal_nocase((pat_str){text->ptr, word.len}, word);
    if (found)
        *text = pat__skip(*text, word.len);
    return found;
}

static bool parse_with_scheme(parser *p, pat_str scheme, pat_str rest) {
    pat_str suffix = scheme;
    const bool names_product =
        take_prefix(&suffix, PAT__LIT("redis")) || take_prefix(&suffix, PAT__LIT("valkey"));
    if (pat__equal_nocase(suffix, names_product ? PAT__LIT("+unix") : PAT__LIT("unix")))
        return parse_unix(p, rest);
    p->url->tls = take_prefix(&suffix, PAT__LIT("s"));
    p->url->sentinel = take_prefix(&suffix, PAT__LIT("+sentinel"));
    if (names_product && suffix.len == 0)
        return parse_credentials(p, &rest, memrchr(rest.ptr, '@', rest.len)) &&
               parse_servers(p, rest, false);
    if (holds_any(scheme, ":@"))
        scheme = PAT__LIT("...");
    return pat__error(p->err, PAT_EINVAL,
                      "bad URL: unknown scheme \"%.*s\"; use redis, rediss, valkey or valkeys, "
                      "each with or without +sentinel, or unix",
                      PAT__SHOW(scheme));
}

static bool is_quote(char character) {
    return character == '"' || character == '\'';
}

bool pat__url_parse(pat__url *url, pat_str text, pat_error *err) {
    parser p = {url, NULL, err};
    *url = (pat__url){0};
    text = pat__trim(text);
    if (text.len > 0 && is_quote(text.ptr[0])) { /* Some readers of .env files leave them on. */
        if (text.len == 1 || text.ptr[text.len - 1] != text.ptr[0])
            return reject(&p, "it begins with a quote and does not end with the same one");
        text = pat__trim((pat_str){text.ptr + 1, text.len - 2});
    }
    if (text.len == 0)
        return reject(&p, "it is empty; write one such as redis://127.0.0.1:6379");
    if (text.len > MAX_URL)
        return reject(&p, "it is longer than 65536 bytes");
    url->storage_size = text.len + PAT__MAX_SEEDS + 4; /* Each part gains a terminator. */
    url->storage = p.free_space = malloc(url->storage_size);
    if (!url->storage)
        return pat__out_of_memory(err);

    const char *const mark = memmem(text.ptr, text.len, "://", 3);
    if (!mark)
        return parse_bare(&p, text);
    const pat_str scheme = {text.ptr, (size_t)(mark - text.ptr)};
    return parse_with_scheme(&p, scheme, pat__skip(text, scheme.len + 3));
}

void pat__url_clear(pat__url *url) {
    if (url->storage)
        OPENSSL_cleanse(url->storage, url->storage_size);
    free(url->storage);
    free(url->seeds);
    *url = (pat__url){0};
}
