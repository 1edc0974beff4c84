/* patterns_server: how the workers reach Redis. */
#include "directives.h"
#include "parameters.h"

#define FIELD(member) .offset = offsetof(ngx_patterns_server, member)

static const ngx_patterns_parameter parameters[] = {
    {"timeout", ngx_patterns_read_time, FIELD(options.timeout_ms)},
    {"max_pending", ngx_patterns_read_positive, FIELD(options.max_pending)},
    {"client_name", ngx_patterns_read_text, FIELD(options.client_name)},
    {"username", ngx_patterns_read_text, FIELD(options.username)},
    {"password_file", ngx_patterns_read_file, FIELD(password)},
    {"sentinel_username", ngx_patterns_read_text, FIELD(options.sentinel_username)},
    {"sentinel_password_file", ngx_patterns_read_file, FIELD(sentinel_password)},
    {"tls_ca_file", ngx_patterns_read_file, FIELD(tls_ca)},
    {"tls_cert_file", ngx_patterns_read_file, FIELD(tls_cert)},
    {"tls_key_file", ngx_patterns_read_file, FIELD(tls_key)},
    {"tls_server_name", ngx_patterns_read_text, FIELD(options.tls_server_name)},
    {"tls_verify", ngx_patterns_read_bool, FIELD(options.tls_skip_verify), ngx_patterns_inverted},
    {0}};

static const char *first_line(const ngx_patterns_file *file) {
    char *const text = (char *)file->content.data;
    if (text)
        text[strcspn(text, "\r\n")] = '\0';
    return text;
}

/* Making a client checks its options and connects to nothing. */
static bool is_valid(const pat_client_options *options, pat_error *err) {
    pat_client *const client = pat_client_new(options, err);
    const bool made = client != NULL;
    pat_client_free(client);
    return made;
}

/* Of a valid URL. The library parses it, and reads the TLS files only if it asks for TLS. */
static bool uses_tls(const char *url) {
    return !is_valid(&(pat_client_options){.url = url, .tls_ca_file = "/dev/null"}, NULL);
}

char *ngx_patterns_server_directive(ngx_conf_t *cf, ngx_command_t *command, void *conf) {
    (void)command;
    ngx_patterns_main_conf *const main_conf = conf;
    if (main_conf->server)
        return "is duplicate";
    ngx_patterns_server *const server = main_conf->server = ngx_pcalloc(cf->pool, sizeof *server);
    if (!server || !ngx_patterns_read_parameters(cf, parameters, server))
        return NGX_CONF_ERROR;
    server->options.url = ngx_patterns_word(cf, 1);
    server->options.password = first_line(&server->password);
    server->options.sentinel_password = first_line(&server->sentinel_password);
    if ((server->options.password && !*server->options.password) ||
        (server->options.sentinel_password && !*server->options.sentinel_password))
        return ngx_patterns_refuse(cf, "the first line of a password file is empty");

    pat_client_options options = server->options;
    options.tls_ca_file = server->tls_ca.path;
    options.tls_cert_file = server->tls_cert.path;
    options.tls_key_file = server->tls_key.path;
    pat_error err;
    if (!is_valid(&options, &err))
        return ngx_patterns_refuse(cf, "%s", err.message);
    const bool has_tls_options = options.tls_ca_file || options.tls_cert_file ||
                                 options.tls_key_file || options.tls_server_name ||
                                 options.tls_skip_verify;
    if (has_tls_options && !uses_tls(options.url))
        return ngx_patterns_refuse(cf,
                                   "the tls_ parameters need a URL with TLS, such as rediss://");
    return NGX_CONF_OK;
}
