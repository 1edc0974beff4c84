/* Reading what cluster nodes say about slots. It does no I/O. */
#ifndef PAT__SLOT_MAP_H
#define PAT__SLOT_MAP_H

#include "core/wire.h"
#include "engine/net/url.h"

/* One allocation, for free(). */
typedef struct {
    uint16_t owners[PAT__SLOTS]; /* 1 + an index into addresses, or 0 if the owner is unknown. */
    size_t count;
    pat__address addresses[];
} pat__slot_map;

/* Reads the reply to CLUSTER SLOTS, which came from asked. Returns NULL, and sets err, if it
 * cannot. */
pat__slot_map *pat__slot_map_parse(const redisReply *reply, const pat__address *asked,
                                   pat_error *err);

/* NULL if map is NULL or memory is out. */
pat__slot_map *pat__slot_map_copy(const pat__slot_map *map);

bool pat__slot_map_equal(const pat__slot_map *a, const pat__slot_map *b);

typedef struct {
    bool is_ask; /* Otherwise it is MOVED. */
    int slot;
    pat__address address;
} pat__redirect;

/* Reads a MOVED or ASK, which came from asked. The status is PAT_EUNAVAILABLE if it is well formed,
 * but the node does not know the target's address. */
bool pat__redirect_parse(const redisReply *error, const pat__address *asked, pat__redirect *out,
                         pat_error *err);

#endif
