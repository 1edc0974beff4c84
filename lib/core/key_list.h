/* Keys that every call of a handle's scripts starts with, encoded once when the handle is made. */
#ifndef PAT__KEY_LIST_H
#define PAT__KEY_LIST_H

#include "core/op.h"

typedef struct {
    pat_str first; /* As it is, since it chooses the node. */
    pat_str rest;  /* Encoded. */
    uint32_t rest_count;
} pat__key_list;

/* The most bytes that pat__key_list_init() writes for these arguments. */
size_t pat__key_list_size(size_t prefix_length, const pat_str *suffixes, size_t count);

/* Makes the list of prefix itself, and then of prefix joined to each of count suffixes. count must
 * not be 0. The list points into prefix and storage. */
void pat__key_list_init(pat__key_list *list, char *storage, pat_str prefix, const pat_str *suffixes,
                        size_t count);

/* pat__call(), followed by the keys. */
void pat__call_with_keys(pat__op *op, const pat__script *script, const pat__key_list *keys);

#endif
