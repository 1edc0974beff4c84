/* Server URLs. */
#ifndef PAT__URL_H
#define PAT__URL_H

#include "patterns/core.h"

enum { PAT__MAX_HOST = 255, PAT__MAX_SEEDS = 64 };

typedef struct {
    char host[PAT__MAX_HOST + 1];
    int port; /* 0: host is the path of a unix socket. */
} pat__address;

/* An address as messages show it. */
typedef struct {
    char text[PAT__MAX_HOST + 16];
} pat__label;

pat__label pat__address_label(const pat__address *address);
bool pat__address_equal(const pat__address *a, const pat__address *b);

/* Fills in an address that a server announced. Returns false if it is no usable host and port. */
bool pat__address_set(pat__address *address, pat_str host, int64_t port);

typedef struct {
    pat__address *seeds;
    size_t seed_count;
    pat_str username, password, service; /* Terminated; ptr is NULL for what was not given. */
    bool lone_credential; /* It had no colon, so password may have been meant as the user. */
    int64_t db;
    bool tls, skip_verify, sentinel;
    char *storage;
    size_t storage_size;
} pat__url;

/* Whatever the outcome, pat__url_clear() frees what url holds. */
bool pat__url_parse(pat__url *url, pat_str text, pat_error *err);
void pat__url_clear(pat__url *url);

#endif
