/* certificate - authorities and certificates made by each test, so that none is stored or expires.
 *
 * Needs base.c and OpenSSL, not Check. */
#ifndef SUPPORT_CERTIFICATE_H
#define SUPPORT_CERTIFICATE_H

#include "base.h"

/* The names by which a loopback server is reached. */
#define LOOPBACK_NAMES "DNS:localhost,IP:127.0.0.1,IP:::1"

/* PEM files in dir, a temp_dir(). The strings last until the process ends. */
typedef struct {
    const char *dir;
    const char *file;
    const char *key_file;
} certificate;

certificate authority_new(void);

/* names are subject alternative names, such as LOOPBACK_NAMES. It serves servers and clients, and
 * lives in its authority's directory. */
certificate certificate_issue(const certificate *authority, const char *names);
certificate certificate_issue_expired(const certificate *authority, const char *names);

/* Configuration for a server with server_options.tls that presents own, and trusts authority for
 * its peers. It does not ask clients for a certificate. */
const char *tls_config(const certificate *authority, const certificate *own);

#endif
