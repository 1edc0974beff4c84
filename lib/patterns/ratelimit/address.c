/* Addresses as subjects. */
#include "patterns/ratelimit.h"

#include "core/text.h"

#include <arpa/inet.h>
#include <netinet/in.h>

/* IPv6 ranges whose addresses stand for IPv4 hosts. Their /64 would join strangers, or in 6to4 give
 * one host 65,536 subjects. */
static const struct embedding {
    uint8_t prefix[12];
    uint8_t prefix_size;
    uint8_t at;   /* Where the IPv4 address begins. */
    uint8_t mask; /* What its bytes are XORed with. */
} embeddings[] = {
    {{[10] = 0xff, 0xff}, 12, 12, 0},   /* IPv4-mapped, ::ffff:0:0/96 */
    {{[8] = 0xff, 0xff}, 12, 12, 0},    /* IPv4-translated, ::ffff:0:0:0/96 */
    {{0, 0x64, 0xff, 0x9b}, 12, 12, 0}, /* NAT64, 64:ff9b::/96 */
    {{0x20, 0x02}, 2, 2, 0},            /* 6to4, 2002::/16 */
    {{0x20, 0x01}, 4, 12, 0xff},        /* Teredo, 2001::/32 */
};

/* In 64:ff9b:1::/48, the operator chooses where a NAT64 puts the IPv4 address. */
static bool is_local_nat64(const uint8_t *six) {
    static const uint8_t prefix[] = {0, 0x64, 0xff, 0x9b, 0, 1};
    return memcmp(six, prefix, sizeof prefix) == 0;
}

static bool are_zero(const uint8_t *bytes, size_t count) {
    static const uint8_t zeros[12];
    return memcmp(bytes, zeros, count) == 0;
}

static bool find_ipv4(const uint8_t *six, uint8_t four[4]) {
    for (const struct embedding *it = embeddings; it < embeddings + PAT__COUNT(embeddings); it++) {
        if (memcmp(six, it->prefix, it->prefix_size) == 0) {
            for (size_t i = 0; i < 4; i++)
                four[i] = six[it->at + i] ^ it->mask;
            return true;
        }
    }
    /* The old form ::192.0.2.7, and a local NAT64's /96. No host's address begins with a 0. */
    memcpy(four, six + 12, 4);
    return four[0] != 0 && (are_zero(six, 12) || (is_local_nat64(six) && are_zero(six + 8, 4)));
}

static pat_str write_address(int family, const void *bytes, pat_address_text *text) {
    return pat_cstr(inet_ntop(family, bytes, text->text, sizeof text->text));
}

pat_str pat_address_subject(const struct sockaddr *address, pat_address_text *text) {
    const int family = address && text ? address->sa_family : AF_UNSPEC;
    uint8_t six[16], four[4];
    if (family == AF_INET)
        return write_address(AF_INET,
                             (const char *)address + offsetof(struct sockaddr_in, sin_addr), text);
    if (family != AF_INET6)
        return PAT__LIT("local");
    memcpy(six, (const char *)address + offsetof(struct sockaddr_in6, sin6_addr), sizeof six);
    if (find_ipv4(six, four))
        return write_address(AF_INET, four, text);
    if (is_local_nat64(six))
        return write_address(AF_INET6, six, text);
    memset(six + 8, 0, 8);
    memcpy(text->text + write_address(AF_INET6, six, text).len, "/64", sizeof "/64");
    return pat_cstr(text->text);
}
