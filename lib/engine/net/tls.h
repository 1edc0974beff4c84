/* TLS on a non-blocking socket. After PAT__IO_FAILED, err says why. */
#ifndef PAT__TLS_H
#define PAT__TLS_H

#include "engine/net/socket.h"
#include "engine/net/url.h"

typedef struct pat__tls_context pat__tls_context;
typedef struct ssl_st pat__tls;

/* The tls_ members of pat_client_options. Each string may be NULL. */
typedef struct {
    const char *ca_file, *cert_file, *key_file, *server_name;
    bool skip_verify;
} pat__tls_options;

/* Reads the files. Returns NULL, and sets err, if it cannot. */
pat__tls_context *pat__tls_context_new(const pat__tls_options *options, pat_error *err);

/* Both accept NULL. */
pat__tls_context *pat__tls_context_retain(pat__tls_context *context);
void pat__tls_context_release(pat__tls_context *context);

/* context and *fd must outlive the session. Returns NULL if memory is out. */
pat__tls *pat__tls_new(const pat__tls_context *context, int *fd, const char *host);
void pat__tls_free(pat__tls *tls);

/* The certificate must name host, or a host in the URL: sentinels and cluster nodes announce each
 * other by address, while their certificates carry the name that the user knows. */
pat__io pat__tls_handshake(const pat__tls_context *context, pat__tls *tls, const char *host,
                           const pat__url *url, pat_error *err);

pat__io pat__tls_read(pat__tls *tls, char *bytes, size_t *size, pat_error *err);
pat__io pat__tls_write(pat__tls *tls, const char *bytes, size_t *size, pat_error *err);

/* The bytes written to the socket so far. */
uint64_t pat__tls_bytes_written(const pat__tls *tls);

/* Whether input is buffered here, where polling the socket cannot see it. */
bool pat__tls_has_input(const pat__tls *tls);

#endif
