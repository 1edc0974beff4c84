/* The input is a server's URL. */
#include "engine/net/url.h"
#include "fuzz.h"

static bool is_terminated(pat_str part) {
    return part.ptr ? part.ptr[part.len] == '\0' : part.len == 0;
}

static void check_accepted(const pat__url *url) {
    REQUIRE(url->seed_count >= 1 && url->seed_count <= PAT__MAX_SEEDS);
    REQUIRE(url->db >= 0 && url->db <= INT32_MAX);
    REQUIRE(is_terminated(url->username) && is_terminated(url->password) &&
            is_terminated(url->service));
    REQUIRE(url->sentinel == (url->service.len > 0));
    for (size_t i = 0; i < url->seed_count; i++) {
        const pat__address *const seed = &url->seeds[i];
        REQUIRE(seed->host[0] != '\0' && memchr(seed->host, '\0', sizeof seed->host));
        REQUIRE(seed->port >= 0 && seed->port <= UINT16_MAX);
        REQUIRE(seed->port == 0 ? seed->host[0] == '/'
                                : is_one_line(pat__address_label(seed).text));
    }
}

/* Whatever follows a password, no message repeats it. */
static void check_secrecy(pat_str tail) {
    static const char head[] = "redis://user:sesame@";
    char *const text = malloc(sizeof head + tail.len);
    pat__url url;
    pat_error err;
    memcpy(text, head, sizeof head - 1);
    memcpy(text + sizeof head - 1, tail.ptr, tail.len);
    /* A message may quote the name of a parameter, which the fuzzer can make the same word. */
    if (!pat__url_parse(&url, (pat_str){text, sizeof head - 1 + tail.len}, &err) &&
        !memmem(tail.ptr, tail.len, "sesame", 6))
        REQUIRE(!strstr(err.message, "sesame"));
    pat__url_clear(&url);
    free(text);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    const pat_str input = {(const char *)data, size};
    pat__url url;
    pat_error err = {0};
    if (pat__url_parse(&url, input, &err))
        check_accepted(&url);
    else
        REQUIRE(err.status == PAT_EINVAL && err.message[0] != '\0' && is_one_line(err.message));
    pat__url_clear(&url);
    check_secrecy(input);
    return 0;
}
