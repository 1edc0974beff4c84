/* A user name and a password. Immutable and counted, so any thread may hold them. */
#ifndef PAT__CREDENTIALS_H
#define PAT__CREDENTIALS_H

#include "patterns/core.h"

#include <stdatomic.h>

typedef struct {
    atomic_size_t references;
    pat_str username, password; /* Both empty: a new connection sends no AUTH. */
    char text[];
} pat__credentials;

/* Copies both. Returns NULL if memory is out. */
pat__credentials *pat__credentials_new(pat_str username, pat_str password);

pat__credentials *pat__credentials_retain(pat__credentials *credentials);

/* The last release wipes them. NULL is ignored. */
void pat__credentials_release(pat__credentials *credentials);

/* Fills in the words of AUTH, which point into credentials, and returns their number. */
size_t pat__auth_command(const pat__credentials *credentials, pat_str words[3]);

#endif
