#include "certificate.h"

#include <openssl/pem.h>
#include <openssl/x509v3.h>

enum { DAY_S = 24 * 60 * 60, X509_VERSION_THREE = 2 };

static void require(bool done) {
    if (!done)
        fatal("OpenSSL cannot make a certificate");
}

static BIO *open_file(const char *path, const char *mode) {
    BIO *file = BIO_new_file(path, mode);
    if (!file)
        fatal("cannot open %s", path);
    return file;
}

static EVP_PKEY *new_key(void) {
    EVP_PKEY *key = NULL;
    EVP_PKEY_CTX *maker = EVP_PKEY_CTX_new_id(EVP_PKEY_EC, NULL);
    require(maker && EVP_PKEY_keygen_init(maker) > 0 &&
            EVP_PKEY_CTX_set_ec_paramgen_curve_nid(maker, NID_X9_62_prime256v1) > 0 &&
            EVP_PKEY_keygen(maker, &key) > 0);
    EVP_PKEY_CTX_free(maker);
    return key;
}

static void extend(X509 *subject, int kind, const char *value) {
    X509_EXTENSION *extension = X509V3_EXT_conf_nid(NULL, NULL, kind, value);
    require(extension && X509_add_ext(subject, extension, -1));
    X509_EXTENSION_free(extension);
}

static void sign(X509 *subject, const certificate *authority) {
    BIO *file = open_file(authority->file, "r"), *key_file = open_file(authority->key_file, "r");
    X509 *issuer = PEM_read_bio_X509(file, NULL, NULL, NULL);
    EVP_PKEY *key = PEM_read_bio_PrivateKey(key_file, NULL, NULL, NULL);
    require(issuer && key && X509_set_issuer_name(subject, X509_get_subject_name(issuer)) &&
            X509_sign(subject, key, EVP_sha256()));
    EVP_PKEY_free(key);
    X509_free(issuer);
    BIO_free(key_file);
    BIO_free(file);
}

static void save(const certificate *to, X509 *subject, EVP_PKEY *key) {
    BIO *file = open_file(to->file, "w"), *key_file = open_file(to->key_file, "w");
    require(PEM_write_bio_X509(file, subject) &&
            PEM_write_bio_PrivateKey(key_file, key, NULL, NULL, 0, NULL, NULL));
    BIO_free(key_file);
    BIO_free(file);
}

/* Without an authority it makes one. */
static certificate make(const certificate *authority, const char *names, long lifetime_s) {
    static int serial;
    const char *dir = authority ? authority->dir : temp_dir();
    const char *name = text("test-%d", ++serial);
    const certificate made = {dir, text("%s/%s.crt", dir, name), text("%s/%s.key", dir, name)};
    EVP_PKEY *key = new_key();
    X509 *subject = X509_new();
    require(subject && X509_set_version(subject, X509_VERSION_THREE) &&
            ASN1_INTEGER_set(X509_get_serialNumber(subject), serial) &&
            X509_gmtime_adj(X509_getm_notBefore(subject), -2L * DAY_S) &&
            X509_gmtime_adj(X509_getm_notAfter(subject), lifetime_s) &&
            X509_NAME_add_entry_by_txt(X509_get_subject_name(subject), "CN", MBSTRING_ASC,
                                       (const unsigned char *)name, -1, -1, 0) &&
            X509_set_pubkey(subject, key));
    if (authority) {
        extend(subject, NID_subject_alt_name, names);
        sign(subject, authority);
    } else {
        extend(subject, NID_basic_constraints, "critical,CA:TRUE");
        require(X509_set_issuer_name(subject, X509_get_subject_name(subject)) &&
                X509_sign(subject, key, EVP_sha256()));
    }
    save(&made, subject, key);
    X509_free(subject);
    EVP_PKEY_free(key);
    return made;
}

certificate authority_new(void) {
    return make(NULL, NULL, DAY_S);
}

certificate certificate_issue(const certificate *authority, const char *names) {
    return make(authority, names, DAY_S);
}

certificate certificate_issue_expired(const certificate *authority, const char *names) {
    return make(authority, names, -DAY_S);
}

const char *tls_config(const certificate *authority, const certificate *own) {
    return text("tls-cert-file \"%s\"\ntls-key-file \"%s\"\ntls-ca-cert-file \"%s\"\n"
                "tls-replication yes\ntls-auth-clients no\n",
                own->file, own->key_file, authority->file);
}
