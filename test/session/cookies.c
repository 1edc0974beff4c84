#include "support/test.h"

#define ID "abc0123456789012345678901234567890123456789-_Z"
#define ID2 "def0123456789012345678901234567890123456789-_Z"

static const struct {
    const char *header, *id;
} headers[] = {
    {"__Host-session=" ID, ID},
    {"a=1; b=x=y; __Host-session=" ID "; c=", ID},
    {"a=1;__Host-session=" ID ";", ID},
    {" ;; \t__Host-session \t= \"" ID "\" ; ", ID},
    {"flag; json={\"a\":\"b, c}; __Host-session=" ID, ID},
    {"__Host-session=junk; __Host-session; __Host-session=; __Host-session=" ID, ID},
    {"__Host-session=" ID "; __Host-session=" ID2, ID},
    {"session=" ID2 "; x__Host-session=" ID2 "; __Host-session2=" ID2 "; __Host-session=" ID, ID},
    {"__host-session=" ID, NULL},
    {"\xc2\xa0__Host-session=" ID, NULL},
    {"%5f_Host-session=" ID, NULL},
    {"a=1, __Host-session=" ID, NULL},
    {"=__Host-session=" ID, NULL},
    {"__Host-session=\"" ID, NULL},
    {"__Host-session=" ID "0", NULL},
    {"", NULL},
    {NULL, NULL},
};

TEST(the_id_is_found_as_browsers_send_it, .rows = COUNT_OF(headers)) {
    const pat_str id = pat_cookie_session_id(NULL, pat_cstr(headers[row].header));
    ck_assert_pstr_eq(id.ptr ? text("%.*s", (int)id.len, id.ptr) : NULL, headers[row].id);
}

TEST(repeats_are_given_in_order) {
    pat_str header = S("a=1; b=2; a=\"\"; a=\"; a=4");
    const char *const values[] = {"1", "", "\"", "4"};
    for (size_t i = 0; i < COUNT_OF(values); i++) {
        const pat_str value = pat_cookie_next(&header, "a");
        EXPECT(value.ptr != NULL);
        ck_assert_str_eq(text("%.*s", (int)value.len, value.ptr), values[i]);
    }
    EXPECT(!pat_cookie_next(&header, "a").ptr && !pat_cookie_next(NULL, "a").ptr);
}

static const struct {
    pat_cookie_options options;
    const char *header;
} formats[] = {
    {{0}, "__Host-session=" ID "; Path=/; Secure; HttpOnly; SameSite=Lax"},
    {{.insecure = true}, "session=" ID "; Path=/; HttpOnly; SameSite=Lax"},
    {{.domain = "example.com", .max_age_ms = 1001, .same_site = PAT_SAME_SITE_STRICT},
     "__Secure-session=" ID
     "; Path=/; Domain=example.com; Max-Age=2; Secure; HttpOnly; SameSite=Strict"},
    {{.name = "id", .path = "/a", .script_access = true, .same_site = PAT_SAME_SITE_NONE},
     "id=" ID "; Path=/a; Secure; SameSite=None"},
};

TEST(set_cookie_is_formatted_or_not_at_all, .rows = COUNT_OF(formats)) {
    const size_t size = strlen(formats[row].header) + 1;
    char header[256];
    EXPECT_STATUS(pat_cookie_set(&formats[row].options, S(ID), header, size, NULL), PAT_OK);
    ck_assert_str_eq(header, formats[row].header);
    EXPECT_INT(pat_cookie_session_id(&formats[row].options, pat_cstr(header)).len, strlen(ID));
    EXPECT_STATUS(pat_cookie_set(&formats[row].options, S(ID), header, size - 1, NULL), PAT_EINVAL);
    ck_assert_str_eq(header, "");
}

TEST(the_deleting_form_keeps_the_attributes) {
    char header[256];
    EXPECT_STATUS(
        pat_cookie_delete(&(pat_cookie_options){.max_age_ms = 5000}, header, sizeof header, NULL),
        PAT_OK);
    ck_assert_str_eq(header, "__Host-session=; Path=/; Max-Age=0; Expires=Thu, 01 Jan 1970 "
                             "00:00:00 GMT; Secure; HttpOnly; SameSite=Lax");
}

static const pat_cookie_options bad[] = {
    {.name = "__Host-a", .domain = "example.com"},
    {.name = "__host-a", .path = "/a"},
    {.name = "__Host-a", .insecure = true},
    {.name = "__Secure-a", .insecure = true},
    {.name = "__Http-a", .insecure = true},
    {.name = "__Host-Http-a", .script_access = true},
    {.same_site = PAT_SAME_SITE_NONE, .insecure = true},
    {.name = ""},
    {.name = "a=b"},
    {.path = "a"},
    {.path = "/;Domain=b"},
    {.domain = ""},
    {.domain = "a\r\nb"},
    {.max_age_ms = -2},
    {.reserved = {1}},
};

TEST(what_a_browser_would_drop_is_refused, .rows = COUNT_OF(bad)) {
    char header[256] = "stale";
    pat_error err;
    EXPECT_STATUS(pat_cookie_set(&bad[row], S(ID), header, sizeof header, &err), PAT_EINVAL);
    EXPECT_HIDES(err, ID);
    ck_assert_str_eq(header, "");
    EXPECT_STATUS(pat_cookie_delete(&bad[row], header, sizeof header, NULL), PAT_EINVAL);
}

TEST(a_value_cannot_leave_its_place) {
    const pat_str values[] = {S(""),    S("a;b"),  S("a\r\nb"), S("a\0"),
                              S("a b"), S("\xff"), {NULL, 1},   pat_cstr(text("%04096d", 0))};
    char header[8192];
    for (size_t i = 0; i < COUNT_OF(values); i++)
        EXPECT_STATUS(pat_cookie_set(NULL, values[i], header, sizeof header, NULL), PAT_EINVAL);
}
