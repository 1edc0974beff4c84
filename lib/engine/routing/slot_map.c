#include "engine/routing/slot_map.h"

#include "core/error.h"
#include "core/number.h"

#include <stdlib.h>

/* "?" stands for a node whose host name is not known. */
static bool is_unknown(pat_str host) {
    return pat__equal(host, PAT__LIT("?"));
}

/* An empty host means the one that was asked. */
static bool set_address(pat__address *address, pat_str host, int64_t port,
                        const pat__address *asked) {
    if (host.len == 0)
        host = pat_cstr(asked->port != 0 ? asked->host : "127.0.0.1");
    return pat__address_set(address, host, port);
}

static size_t size_of(size_t count) {
    return sizeof(pat__slot_map) + count * sizeof(pat__address);
}

/* Returns the owner's number, or 0 if memory is out. */
static uint16_t add_owner(pat__slot_map **map, const pat__address *address) {
    for (size_t i = 0; i < (*map)->count; i++)
        if (pat__address_equal(&(*map)->addresses[i], address))
            return (uint16_t)(i + 1);
    pat__slot_map *const larger = realloc(*map, size_of((*map)->count + 1));
    if (!larger)
        return 0;
    *map = larger;
    larger->addresses[larger->count++] = *address;
    return (uint16_t)larger->count;
}

static bool read_range(pat__slot_map **map, const redisReply *range, const pat__address *asked,
                       pat_error *err) {
    int64_t first, last, port;
    const redisReply *node;
    pat_str host = {0};
    pat__address address;
    if (!pat__reply_unpack(range, "nna+", &first, &last, &node) || first > last ||
        last >= PAT__SLOTS || node->elements < 2 ||
        !(pat__reply_is_nil(node->element[0]) || pat__reply_text(node->element[0], &host)) ||
        !pat__reply_int(node->element[1], &port) ||
        !(is_unknown(host) || set_address(&address, host, port, asked)))
        return pat__error(err, PAT_EPROTOCOL, "%s gave a malformed slot map",
                          pat__address_label(asked).text);
    if (is_unknown(host))
        return true;
    const uint16_t owner = add_owner(map, &address);
    for (int64_t slot = first; slot <= last; slot++)
        (*map)->owners[slot] = owner;
    return owner != 0 || pat__out_of_memory(err);
}

static bool check_reply(const redisReply *reply, const pat__address *asked, pat_error *err) {
    const pat__label label = pat__address_label(asked);
    if (!pat__reply_is_array(reply) || reply->elements > PAT__SLOTS)
        return pat__error(err, pat__reply_is_error(reply) ? PAT_EUNAVAILABLE : PAT_EPROTOCOL,
                          "%s gave no slot map", label.text);
    return reply->elements > 0 ||
           pat__error(err, PAT_EUNAVAILABLE, "%s knows of no slots; has the cluster been created?",
                      label.text);
}

pat__slot_map *pat__slot_map_parse(const redisReply *reply, const pat__address *asked,
                                   pat_error *err) {
    if (!check_reply(reply, asked, err))
        return NULL;
    pat__slot_map *map = calloc(1, size_of(0));
    bool read = map || pat__out_of_memory(err);
    for (size_t i = 0; read && i < reply->elements; i++)
        read = read_range(&map, reply->element[i], asked, err);
    if (read)
        return map;
    free(map);
    return NULL;
}

pat__slot_map *pat__slot_map_copy(const pat__slot_map *map) {
    pat__slot_map *const copy = map ? malloc(size_of(map->count)) : NULL;
    return copy ? memcpy(copy, map, size_of(map->count)) : NULL;
}

/* Servers list their ranges in order, so equal maps number their owners alike. */
bool pat__slot_map_equal(const pat__slot_map *a, const pat__slot_map *b) {
    bool equal = a->count == b->count && memcmp(a->owners, b->owners, sizeof a->owners) == 0;
    for (size_t i = 0; equal && i < a->count; i++)
        equal = pat__address_equal(&a->addresses[i], &b->addresses[i]);
    return equal;
}

bool pat__redirect_parse(const redisReply *error, const pat__address *asked, pat__redirect *out,
                         pat_error *err) {
    pat_str rest = {error->str, error->len};
    out->is_ask = !pat__equal(pat__split(&rest, ' '), PAT__LIT("MOVED"));
    const pat_str slot_text = pat__split(&rest, ' ');
    const char *const colon = rest.ptr ? memrchr(rest.ptr, ':', rest.len) : NULL;
    const pat_str host = {rest.ptr, colon ? (size_t)(colon - rest.ptr) : 0};
    int64_t slot, port;
    if (!colon || !pat__parse_int(slot_text, &slot) || slot < 0 || slot >= PAT__SLOTS ||
        !pat__parse_int(pat__skip(rest, host.len + 1), &port) ||
        !(is_unknown(host) || set_address(&out->address, host, port, asked)))
        return pat__error(err, PAT_EPROTOCOL, "malformed redirect: %s", error->str);
    out->slot = (int)slot;
    return !is_unknown(host) ||
           pat__error(err, PAT_EUNAVAILABLE,
                      "the key is on a node whose host name is unknown; set its "
                      "cluster-announce-hostname (%s)",
                      error->str);
}
