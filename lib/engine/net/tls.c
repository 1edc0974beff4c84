#include "engine/net/tls.h"

#include "core/error.h"

#include <arpa/inet.h>
#include <errno.h>
#include <openssl/err.h>
#include <openssl/ssl.h>
#include <openssl/x509v3.h>
#include <stdatomic.h>
#include <stdlib.h>

struct pat__tls_context {
    atomic_size_t references;
    SSL_CTX *settings;
    BIO_METHOD *socket; /* Our own, because OpenSSL's raises SIGPIPE. */
    char *server_name;
    bool verify;
};

static int transferred(BIO *bio, pat__io io, size_t size) {
    BIO_clear_retry_flags(bio);
    if (io == PAT__IO_NEEDS_READ)
        BIO_set_retry_read(bio);
    if (io == PAT__IO_NEEDS_WRITE)
        BIO_set_retry_write(bio);
    return io == PAT__IO_DONE ? (int)size : -1;
}

static int bio_read(BIO *bio, char *bytes, int most) {
    size_t size = (size_t)most;
    const pat__io io = pat__socket_read(*(const int *)BIO_get_data(bio), bytes, &size, false);
    return transferred(bio, io, size);
}

static int bio_write(BIO *bio, const char *bytes, int most) {
    size_t size = (size_t)most;
    const pat__io io = pat__socket_write(*(const int *)BIO_get_data(bio), bytes, &size);
    return transferred(bio, io, size);
}

static long bio_control(BIO *bio, int command, long number, void *pointer) {
    (void)bio;
    (void)number;
    (void)pointer;
    return command == BIO_CTRL_FLUSH;
}

/* Without this OpenSSL would ask on the terminal. */
/* NOLINTNEXTLINE(readability-non-const-parameter) */
static int no_passphrase(char *buffer, int size, int writing, void *arg) {
    (void)buffer;
    (void)size;
    (void)writing;
    (void)arg;
    return -1;
}

static const char *reason_text(unsigned long code) {
    const char *const text = ERR_reason_error_string(code);
    return text ? text : "it cannot be read";
}

static bool reject_file(const char *option, const char *path, pat_error *err) {
    char text[64];
    const unsigned long code = ERR_peek_error();
    pat__error(err, PAT_EINVAL, "%s \"%s\" is not usable: %s", option, path,
               ERR_GET_LIB(code) == ERR_LIB_SYS
                   ? pat__socket_error_text(ERR_GET_REASON(code), text, sizeof text)
                   : reason_text(code));
    ERR_clear_error();
    return false;
}

static bool load_files(SSL_CTX *settings, const pat__tls_options *options, pat_error *err) {
    const char *const ca = options->ca_file, *const certificate = options->cert_file;
    const char *const key = options->key_file ? options->key_file : certificate;
    ERR_clear_error();
    if (ca ? !SSL_CTX_load_verify_locations(settings, ca, NULL)
           : !SSL_CTX_set_default_verify_paths(settings))
        return reject_file("tls_ca_file", ca ? ca : "the system's", err);
    if (!certificate)
        return !key || pat__error(err, PAT_EINVAL, "tls_key_file is set without tls_cert_file");
    if (!SSL_CTX_use_certificate_chain_file(settings, certificate))
        return reject_file("tls_cert_file", certificate, err);
    if (!SSL_CTX_use_PrivateKey_file(settings, key, SSL_FILETYPE_PEM) ||
        !SSL_CTX_check_private_key(settings))
        return reject_file("tls_key_file", key, err);
    return true;
}

static bool set_up(pat__tls_context *context, const pat__tls_options *options, pat_error *err) {
    context->verify = !options->skip_verify;
    context->settings = SSL_CTX_new(TLS_client_method());
    context->socket = BIO_meth_new(BIO_TYPE_SOURCE_SINK, "libpatterns socket");
    context->server_name = strdup(options->server_name ? options->server_name : "");
    if (!context->settings || !context->socket || !context->server_name)
        return pat__out_of_memory(err);

    BIO_meth_set_read(context->socket, bio_read);
    BIO_meth_set_write(context->socket, bio_write);
    BIO_meth_set_ctrl(context->socket, bio_control);
    SSL_CTX *const settings = context->settings;
    SSL_CTX_set_min_proto_version(settings, TLS1_2_VERSION);
    SSL_CTX_set_options(settings, SSL_OP_NO_RENEGOTIATION);
    SSL_CTX_set_mode(settings, SSL_MODE_ENABLE_PARTIAL_WRITE | SSL_MODE_ACCEPT_MOVING_WRITE_BUFFER);
    SSL_CTX_set_read_ahead(settings, 1);
    SSL_CTX_set_default_passwd_cb(settings, no_passphrase);
    SSL_CTX_set_verify(settings, context->verify ? SSL_VERIFY_PEER : SSL_VERIFY_NONE, NULL);
    return load_files(settings, options, err);
}

pat__tls_context *pat__tls_context_new(const pat__tls_options *options, pat_error *err) {
    pat__tls_context *const context = calloc(1, sizeof *context);
    if (!context) {
        pat__out_of_memory(err);
        return NULL;
    }
    atomic_init(&context->references, 1);
    if (set_up(context, options, err))
        return context;
    pat__tls_context_release(context);
    return NULL;
}

pat__tls_context *pat__tls_context_retain(pat__tls_context *context) {
    if (context)
        context->references++;
    return context;
}

void pat__tls_context_release(pat__tls_context *context) {
    if (!context || --context->references > 0)
        return;
    SSL_CTX_free(context->settings);
    BIO_meth_free(context->socket);
    free(context->server_name);
    free(context);
}

static bool is_address(const char *host) {
    struct in_addr parsed;
    return strchr(host, ':') || inet_pton(AF_INET, host, &parsed) == 1;
}

/* A name may end in a dot, for the resolver. Certificates and SNI never have it. */
static size_t length_without_dot(const char *host) {
    const size_t length = strlen(host);
    return length > 1 && host[length - 1] == '.' ? length - 1 : length;
}

static const char *expected_name(const pat__tls_context *context, const char *host) {
    return context->server_name[0] ? context->server_name : host;
}

pat__tls *pat__tls_new(const pat__tls_context *context, int *fd, const char *host) {
    char name[PAT__MAX_HOST + 1];
    (void)snprintf(name, sizeof name, "%s", expected_name(context, host));
    name[length_without_dot(name)] = '\0';
    SSL *const tls = SSL_new(context->settings);
    BIO *const bio = BIO_new(context->socket);
    if (!tls || !bio || (!is_address(name) && !SSL_set_tlsext_host_name(tls, name))) {
        BIO_free(bio);
        SSL_free(tls);
        ERR_clear_error();
        return NULL;
    }
    BIO_set_data(bio, fd);
    BIO_set_init(bio, 1);
    SSL_set_bio(tls, bio, bio);
    SSL_set_connect_state(tls);
    return tls;
}

void pat__tls_free(pat__tls *tls) {
    SSL_free(tls);
}

static bool rejects_our_certificate(unsigned long code) {
    const int alert = ERR_GET_REASON(code) - SSL_AD_REASON_OFFSET;
    return (alert >= SSL_AD_HANDSHAKE_FAILURE && alert <= SSL_AD_CERTIFICATE_UNKNOWN) ||
           alert == SSL_AD_UNKNOWN_CA || alert == SSL_AD_ACCESS_DENIED ||
           alert == SSL_AD_CERTIFICATE_REQUIRED;
}

static pat__io outcome(SSL *tls, int result, pat_error *err) {
    const int system_error = errno;
    const int kind = result > 0 ? SSL_ERROR_NONE : SSL_get_error(tls, result);
    if (kind == SSL_ERROR_NONE)
        return PAT__IO_DONE;
    if (kind == SSL_ERROR_WANT_READ || kind == SSL_ERROR_WANT_WRITE)
        return kind == SSL_ERROR_WANT_READ ? PAT__IO_NEEDS_READ : PAT__IO_NEEDS_WRITE;

    char text[64];
    const unsigned long code = ERR_peek_error();
    ERR_clear_error();
    if (kind != SSL_ERROR_SSL)
        pat__error(err, PAT_EUNAVAILABLE, "%s",
                   pat__socket_error_text(kind == SSL_ERROR_SYSCALL ? system_error : 0, text,
                                          sizeof text));
    else if (ERR_GET_REASON(code) == SSL_R_CERTIFICATE_VERIFY_FAILED)
        pat__error(err, PAT_EAUTH,
                   "the server's certificate is not trusted (%s); check tls_ca_file",
                   X509_verify_cert_error_string(SSL_get_verify_result(tls)));
    else if (rejects_our_certificate(code))
        pat__error(err, PAT_EAUTH,
                   "the server wants a client certificate that it trusts (%s); check tls_cert_file",
                   reason_text(code));
    else
        pat__error(err, PAT_EUNAVAILABLE, "TLS failed (%s); does that port speak TLS?",
                   reason_text(code));
    return PAT__IO_FAILED;
}

static bool is_issued_for(X509 *certificate, const char *host) {
    if (is_address(host))
        return X509_check_ip_asc(certificate, host, 0) == 1;
    if (host[0] == '.') /* OpenSSL would take it for any name in that domain. */
        return false;
    return X509_check_host(certificate, host, length_without_dot(host),
                           X509_CHECK_FLAG_NO_PARTIAL_WILDCARDS, NULL) == 1;
}

pat__io pat__tls_handshake(const pat__tls_context *context, pat__tls *tls, const char *host,
                           const pat__url *url, pat_error *err) {
    ERR_clear_error();
    const pat__io io = outcome(tls, SSL_do_handshake(tls), err);
    if (io != PAT__IO_DONE || !context->verify)
        return io;

    X509 *const certificate = SSL_get_peer_certificate(tls);
    const char *const name = expected_name(context, host);
    bool matches = certificate && is_issued_for(certificate, name);
    for (size_t i = 0; certificate && !matches && !context->server_name[0] && i < url->seed_count;
         i++)
        matches = is_issued_for(certificate, url->seeds[i].host);
    X509_free(certificate);
    if (matches)
        return PAT__IO_DONE;
    pat__error(err, PAT_EAUTH,
               "the server's certificate is not for the host name \"%s\"; use a name that it "
               "lists, or set tls_server_name",
               name);
    return PAT__IO_FAILED;
}

pat__io pat__tls_read(pat__tls *tls, char *bytes, size_t *size, pat_error *err) {
    ERR_clear_error();
    return outcome(tls, SSL_read_ex(tls, bytes, *size, size), err);
}

pat__io pat__tls_write(pat__tls *tls, const char *bytes, size_t *size, pat_error *err) {
    ERR_clear_error();
    return outcome(tls, SSL_write_ex(tls, bytes, *size, size), err);
}

uint64_t pat__tls_bytes_written(const pat__tls *tls) {
    return BIO_number_written(SSL_get_wbio(tls));
}

bool pat__tls_has_input(const pat__tls *tls) {
    return SSL_has_pending(tls);
}
