#include "engine/net/credentials.h"

#include "core/text.h"

#include <openssl/crypto.h>
#include <stdlib.h>

pat__credentials *pat__credentials_new(pat_str username, pat_str password) {
    pat__credentials *const self = malloc(sizeof *self + username.len + password.len + 2);
    if (!self)
        return NULL;
    char *text = self->text;
    atomic_init(&self->references, 1);
    self->username = pat__copy_and_advance(&text, username);
    self->password = pat__copy_and_advance(&text, password);
    return self;
}

pat__credentials *pat__credentials_retain(pat__credentials *credentials) {
    credentials->references++;
    return credentials;
}

void pat__credentials_release(pat__credentials *credentials) {
    if (!credentials || --credentials->references > 0)
        return;
    OPENSSL_cleanse(credentials->text, credentials->username.len + 1 + credentials->password.len);
    free(credentials);
}

/* With neither, it names the default user: a server without a password refuses the short form. */
size_t pat__auth_command(const pat__credentials *credentials, pat_str words[3]) {
    size_t count = 0;
    words[count++] = PAT__LIT("AUTH");
    if (credentials->username.len > 0)
        words[count++] = credentials->username;
    else if (credentials->password.len == 0)
        words[count++] = PAT__LIT("default");
    words[count++] = credentials->password;
    return count;
}
