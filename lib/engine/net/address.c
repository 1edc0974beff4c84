#include "engine/net/url.h"

#include "core/text.h"

#include <stdio.h>

pat__label pat__address_label(const pat__address *address) {
    pat__label label;
    if (address->port == 0)
        (void)snprintf(label.text, sizeof label.text, "%s", address->host);
    else if (strchr(address->host, ':'))
        (void)snprintf(label.text, sizeof label.text, "[%s]:%d", address->host, address->port);
    else
        (void)snprintf(label.text, sizeof label.text, "%s:%d", address->host, address->port);
    return label;
}

bool pat__address_equal(const pat__address *a, const pat__address *b) {
    return a->port == b->port && strcmp(a->host, b->host) == 0;
}

bool pat__address_set(pat__address *address, pat_str host, int64_t port) {
    static const char allowed[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789.-_:%";
    if (host.len > 2 && host.ptr[0] == '[' && host.ptr[host.len - 1] == ']')
        host = (pat_str){host.ptr + 1, host.len - 2};
    if (host.len == 0 || host.len > PAT__MAX_HOST || port < 1 || port > UINT16_MAX)
        return false;
    *pat__join(address->host, &host, 1) = '\0';
    address->port = (int)port;
    return strspn(address->host, allowed) == host.len;
}
