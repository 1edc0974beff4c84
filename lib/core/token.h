/* Random tokens and digests, and the text that carries them. */
#ifndef PAT__TOKEN_H
#define PAT__TOKEN_H

#include "core/op.h"

enum { PAT__DIGEST_SIZE = 32 };

/* The length of size bytes in base64url without padding. */
#define PAT__BASE64_LENGTH(size) (((size)*4 + 2) / 3)

/* Fills bytes, at most 256 of them, from the system's generator, or fails the operation. */
bool pat__random(pat__op *op, void *bytes, size_t size);
bool pat__entropy(void *bytes, size_t size, pat_error *err); /* The same without an operation. */

/* SHA-256 of the parts, joined. */
void pat__digest(unsigned char digest[PAT__DIGEST_SIZE], const pat_str *parts, size_t count);

/* SHA-1 in hex, terminated: a script's name on the server. */
void pat__script_sha(char sha[PAT__SHA_LENGTH + 1], pat_str source);

/* These write no terminator, and return what they wrote. */
pat_str pat__base64(char *to, const unsigned char *bytes, size_t size);
pat_str pat__hex(char *to, const unsigned char *bytes, size_t size);

/* The value of one digit, or -1. */
int pat__hex_digit(char digit);

bool pat__is_base64(pat_str text);

#endif
