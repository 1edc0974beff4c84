/* OpenSSL 3's EVP digests and RAND_bytes take global locks on every call. That costs more than
 * hashing an id, and hangs a child that was forked while another thread held one. So we use its
 * plain SHA functions, which this level of the API still offers, and the kernel's generator. */
#define OPENSSL_API_COMPAT 0x10100000L

#include "core/token.h"

#include <errno.h>
#include <openssl/sha.h>
#include <unistd.h>

bool pat__entropy(void *bytes, size_t size, pat_error *err) {
    return getentropy(bytes, size) == 0 ||
           pat__error(err, PAT_EUNAVAILABLE, "the system gives no random bytes (errno %d)", errno);
}

bool pat__random(pat__op *op, void *bytes, size_t size) {
    pat_error error;
    return pat__entropy(bytes, size, &error) || pat__op_fail_as(op, &error);
}

void pat__digest(unsigned char digest[PAT__DIGEST_SIZE], const pat_str *parts, size_t count) {
    SHA256_CTX context;
    SHA256_Init(&context);
    for (size_t i = 0; i < count; i++)
        SHA256_Update(&context, parts[i].ptr, parts[i].len);
    SHA256_Final(digest, &context);
}

void pat__script_sha(char sha[PAT__SHA_LENGTH + 1], pat_str source) {
    unsigned char digest[SHA_DIGEST_LENGTH];
    SHA_CTX context;
    SHA1_Init(&context);
    SHA1_Update(&context, source.ptr, source.len);
    SHA1_Final(digest, &context);
    sha[pat__hex(sha, digest, sizeof digest).len] = '\0';
}

pat_str pat__base64(char *to, const unsigned char *bytes, size_t size) {
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_";
    size_t length = 0;
    unsigned pending = 0, bits = 0;
    for (size_t i = 0; i < size; i++) {
        pending = pending << 8 | bytes[i];
        for (bits += 8; bits >= 6; bits -= 6)
            to[length++] = digits[pending >> (bits - 6) & 63];
    }
    if (bits > 0)
        to[length++] = digits[pending << (6 - bits) & 63];
    return (pat_str){to, length};
}

pat_str pat__hex(char *to, const unsigned char *bytes, size_t size) {
    static const char digits[] = "0123456789abcdef";
    for (size_t i = 0; i < size; i++) {
        to[2 * i] = digits[bytes[i] >> 4];
        to[2 * i + 1] = digits[bytes[i] & 15];
    }
    return (pat_str){to, 2 * size};
}

int pat__hex_digit(char digit) {
    if (digit >= '0' && digit <= '9')
        return digit - '0';
    const int letter = digit | 0x20;
    return letter >= 'a' && letter <= 'f' ? letter - 'a' + 10 : -1;
}

bool pat__is_base64(pat_str text) {
    /* Without branches: on random text each would be mispredicted. */
    bool valid = true;
    for (size_t i = 0; i < text.len; i++) {
        const unsigned c = (unsigned char)text.ptr[i];
        valid &= ((c | 0x20) - 'a' < 26) | (c - '0' < 10) | (c == '-') | (c == '_');
    }
    return valid;
}
