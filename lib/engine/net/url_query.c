#include "engine/net/url_query.h"

#include "core/error.h"
#include "core/text.h"

/* The words for PAT__YES and PAT__NO, separated by spaces. */
typedef struct {
    const char *yes, *no, *advice;
} spellings;

static const spellings switch_words = {"true 1 yes on", "false 0 no off", "true or false"};

/* A TLS server always sends a certificate, so "optional" checks it just as "required" does. */
static const spellings verify_words = {"required cert_required optional cert_optional",
                                       "none cert_none", "required or none"};

static bool is_one_of(pat_str word, const char *words) {
    for (pat_str rest = pat_cstr(words); rest.ptr;)
        if (pat__equal_nocase(word, pat__split(&rest, ' ')))
            return true;
    return false;
}

static bool reject_repeat(pat_str name, pat_error *err) {
    return pat__error(err, PAT_EINVAL, "bad URL: the parameter %.*s contradicts an earlier one",
                      PAT__SHOW(name));
}

static bool parse_choice(pat_str name, pat_str value, const spellings *words, pat__choice *choice,
                         pat_error *err) {
    const pat__choice given = is_one_of(value, words->yes)  ? PAT__YES
                              : is_one_of(value, words->no) ? PAT__NO
                                                            : PAT__NOT_GIVEN;
    if (given == PAT__NOT_GIVEN)
        return pat__error(err, PAT_EINVAL, "bad URL: the parameter %.*s must be %s",
                          PAT__SHOW(name), words->advice);
    if (*choice != PAT__NOT_GIVEN && *choice != given)
        return reject_repeat(name, err);
    *choice = given;
    return true;
}

/* If the = is mistyped or escaped, a password may follow the name. */
static pat_str leading_word(pat_str text) {
    static const char letters[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-.";
    size_t length = 0;
    while (length < text.len && memchr(letters, text.ptr[length], sizeof letters - 1))
        length++;
    return (pat_str){text.ptr, length};
}

static bool parse_parameter(pat_str text, pat__url_query *out, pat_error *err) {
    const pat_str name = pat__split(&text, '=');
    const pat_str value = text.ptr ? text : PAT__LIT("");
    if (is_one_of(name, "ssl tls"))
        return parse_choice(name, value, &switch_words, &out->tls, err);
    if (is_one_of(name, "ssl_cert_reqs"))
        return parse_choice(name, value, &verify_words, &out->verify, err);
    if (!is_one_of(name, "db")) {
        const pat_str word = leading_word(name);
        return pat__error(err, PAT_EINVAL,
                          "bad URL: unknown parameter \"%.*s%s\"; it takes only db, ssl, tls and "
                          "ssl_cert_reqs, so use the client's options",
                          PAT__SHOW(word), word.len < name.len ? "..." : "");
    }
    if (out->db.ptr && !pat__equal(out->db, value))
        return reject_repeat(name, err);
    out->db = value;
    return true;
}

bool pat__url_query_parse(pat_str text, pat__url_query *out, pat_error *err) {
    *out = (pat__url_query){0};
    while (text.len > 0) {
        const pat_str parameter = pat__split(&text, '&');
        if (parameter.len > 0 && !parse_parameter(parameter, out, err))
            return false;
    }
    return true;
}
