/* The input is read as a Cookie header, and then as the parts of a Set-Cookie header. */
#include "core/text.h"
#include "fuzz.h"

static void parse(pat_str header) {
    static const char id_digits[] =
        "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_";
    const pat_str id = pat_cookie_session_id(&(pat_cookie_options){.name = "id"}, header);
    bool id_is_a_value = false;
    pat_str rest = header;
    for (pat_str value; (value = pat_cookie_next(&rest, "id")).ptr;) {
        REQUIRE(value.ptr > header.ptr && value.ptr + value.len <= header.ptr + header.len);
        REQUIRE(!memchr(value.ptr, ';', value.len));
        id_is_a_value |= value.ptr == id.ptr && value.len == id.len;
    }
    REQUIRE(id_is_a_value == (id.ptr != NULL));
    for (size_t i = 0; id.ptr && i < id.len; i++)
        REQUIRE(memchr(id_digits, id.ptr[i], sizeof id_digits - 1) != NULL);
}

/* Takes a line off rest, as a string that the caller frees. An empty one is NULL. */
static char *take_line(pat_str *rest) {
    const pat_str line = rest->ptr ? pat__split(rest, '\n') : *rest;
    return line.ptr && line.len > 0 ? strndup(line.ptr, line.len) : NULL;
}

/* Whatever is accepted has only the attributes that were asked for, and reads back. */
static void format(const pat_cookie_options *options, pat_str value, size_t size) {
    char *const header = malloc(size);
    pat_error err;
    if (pat_cookie_set(options, value, header, size, &err) == PAT_OK) {
        int attributes = 0;
        for (const char *at = header; *at; at++)
            attributes += *at == ';';
        REQUIRE(attributes == 2 + !!options->domain + !options->insecure + !options->script_access);
        REQUIRE(is_one_line(header));
        pat_str sent = pat_cstr(header);
        REQUIRE(!options->name || pat__equal(pat_cookie_next(&sent, options->name), value));
    } else {
        REQUIRE(err.status == PAT_EINVAL && header[0] == '\0' && is_one_line(err.message));
    }
    free(header);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    const pat_str input = {(const char *)data, size};
    parse(input);
    if (size < 2)
        return 0;
    pat_str rest = pat__skip(input, 2);
    char *const name = take_line(&rest), *const path = take_line(&rest),
                *const domain = take_line(&rest);
    const pat_cookie_options options = {.name = name,
                                        .path = path,
                                        .domain = domain,
                                        .same_site = (pat_same_site)(data[0] & 3),
                                        .insecure = data[0] & 4,
                                        .script_access = data[0] & 8};
    format(&options, rest, 1 + (size_t)data[1]);
    free(name);
    free(path);
    free(domain);
    return 0;
}
