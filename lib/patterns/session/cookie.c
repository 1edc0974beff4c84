#include "patterns/cookie.h"

#include "core/number.h"
#include "core/writer.h"
#include "patterns/session/store.h"

/* Browsers drop a cookie whose name and value, or an attribute, is longer. */
enum { LONGEST_PAIR = 4096, LONGEST_ATTRIBUTE = 1024 };

static const pat_cookie_options defaults = {0};

static const char *path_of(const pat_cookie_options *options) {
    return options->path ? options->path : "/";
}

static bool is_for_whole_host(const pat_cookie_options *options) {
    return !options->domain && strcmp(path_of(options), "/") == 0;
}

static const char *name_of(const pat_cookie_options *options) {
    if (options->name)
        return options->name;
    return options->insecure            ? "session"
           : is_for_whole_host(options) ? "__Host-session"
                                        : "__Secure-session";
}

pat_str pat_cookie_next(pat_str *header, const char *name) {
    while (header && header->ptr && name) {
        pat_str value = pat__split(header, ';');
        if (!pat__equal(pat__trim(pat__split(&value, '=')), pat_cstr(name)) || !value.ptr)
            continue;
        value = pat__trim(value);
        const bool quoted =
            value.len >= 2 && value.ptr[0] == '"' && value.ptr[value.len - 1] == '"';
        return quoted ? (pat_str){value.ptr + 1, value.len - 2} : value;
    }
    return (pat_str){NULL, 0};
}

pat_str pat_cookie_session_id(const pat_cookie_options *options, pat_str header) {
    const char *const name = name_of(options ? options : &defaults);
    pat_str old_cookie = {NULL, 0};
    for (pat_str value; (value = pat_cookie_next(&header, name)).ptr;) {
        if (pat__is_session_id(value))
            return value;
        if (!old_cookie.ptr && pat__is_old_cookie(value))
            old_cookie = value;
    }
    return old_cookie;
}

static bool check_text(const char *what, pat_str text, const char *forbidden, size_t longest,
                       pat_error *err) {
    if (text.len > longest || (!text.ptr && text.len > 0))
        return pat__error(err, PAT_EINVAL, "the cookie's %s is too long for a browser, or NULL",
                          what);
    for (size_t i = 0; i < text.len; i++)
        if (text.ptr[i] <= ' ' || text.ptr[i] > '~' || strchr(forbidden, text.ptr[i]))
            return pat__error(err, PAT_EINVAL,
                              "the cookie's %s may hold only visible ASCII, and none of %s", what,
                              forbidden);
    return true;
}

static bool has_prefix(pat_str name, pat_str prefix) {
    return name.len >= prefix.len && pat__equal_nocase((pat_str){name.ptr, prefix.len}, prefix);
}

static bool check_cookie(const pat_cookie_options *options, pat_str value, pat_error *err) {
    static const char separators[] = "()<>@,;:\\\"/[]?={}";
    const pat_str name = pat_cstr(name_of(options));
    if (!PAT__OPTIONS_GIVEN(options, err) ||
        !check_text("name", name, separators, LONGEST_PAIR, err) ||
        !check_text("value", value, "\",;\\", LONGEST_PAIR - name.len, err) ||
        !check_text("path", pat_cstr(path_of(options)), ";", LONGEST_ATTRIBUTE, err) ||
        !check_text("domain", pat_cstr(options->domain), separators, LONGEST_ATTRIBUTE, err) ||
        !pat__option_duration("max_age_ms", options->max_age_ms, err) ||
        !pat__option_range("same_site", options->same_site, PAT_SAME_SITE_LAX, PAT_SAME_SITE_NONE,
                           err))
        return false;
    if (name.len == 0 || path_of(options)[0] != '/' || (options->domain && !options->domain[0]))
        return pat__error(
            err, PAT_EINVAL,
            "a cookie's name and domain cannot be empty, and its path must begin with /");
    if (has_prefix(name, PAT__LIT("__Host-")) && (options->insecure || !is_for_whole_host(options)))
        return pat__error(err, PAT_EINVAL,
                          "a __Host- cookie must be Secure, with the path / and no domain");
    if ((has_prefix(name, PAT__LIT("__Http-")) || has_prefix(name, PAT__LIT("__Host-Http-"))) &&
        (options->insecure || options->script_access))
        return pat__error(
            err, PAT_EINVAL,
            "a cookie that is named __Http- or __Host-Http- must be Secure and HttpOnly");
    return !options->insecure ||
           (!has_prefix(name, PAT__LIT("__Secure-")) && options->same_site != PAT_SAME_SITE_NONE) ||
           pat__error(err, PAT_EINVAL,
                      "a cookie that is named __Secure- or has SameSite=None must be Secure");
}

static pat_status format(const pat_cookie_options *options, pat_str value, bool deletes,
                         pat__writer writer, pat_error *err) {
    static const char *const same_site[] = {"; SameSite=Lax", "; SameSite=Strict",
                                            "; SameSite=None"};
    options = options ? options : &defaults;
    if (!check_cookie(options, value, err))
        return PAT_EINVAL;
    pat__write_text(&writer, name_of(options));
    pat__write_text(&writer, "=");
    pat__write(&writer, value);
    pat__write_text(&writer, "; Path=");
    pat__write_text(&writer, path_of(options));
    pat__write_text(&writer, options->domain ? "; Domain=" : "");
    pat__write_text(&writer, options->domain);
    if (deletes) {
        pat__write_text(&writer, "; Max-Age=0; Expires=Thu, 01 Jan 1970 00:00:00 GMT");
    } else if (options->max_age_ms > 0) {
        pat__write_text(&writer, "; Max-Age=");
        pat__write_int(&writer, pat__ceil_div(options->max_age_ms, 1000));
    }
    pat__write_text(&writer, options->insecure ? "" : "; Secure");
    pat__write_text(&writer, options->script_access ? "" : "; HttpOnly");
    pat__write_text(&writer, same_site[options->same_site]);
    pat__write_end(&writer);
    return pat__writer_finish(&writer, err) ? PAT_OK : PAT_EINVAL;
}

pat_status pat_cookie_set(const pat_cookie_options *options, pat_str value, char *buffer,
                          size_t size, pat_error *err) {
    const pat__writer writer = pat__writer_on(buffer, size);
    if (value.len > 0)
        return format(options, value, false, writer, err);
    pat__error(err, PAT_EINVAL,
               "the cookie's value is empty; to delete it use pat_cookie_delete()");
    return PAT_EINVAL;
}

pat_status pat_cookie_delete(const pat_cookie_options *options, char *buffer, size_t size,
                             pat_error *err) {
    return format(options, PAT__LIT(""), true, pat__writer_on(buffer, size), err);
}
