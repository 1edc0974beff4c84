#include "core/shard.h"

#include "core/handle.h"
#include "core/number.h"
#include "core/wire.h"

bool pat__option_shards(int shards, pat_error *err) {
    return pat__option_range("shards", shards, 0, PAT__SLOTS, err);
}

/* The CRC-32 of zlib, which most languages have built in. */
static uint32_t crc32_of(pat_str text) {
    uint32_t crc = UINT32_MAX;
    for (size_t i = 0; i < text.len; i++) {
        crc ^= (unsigned char)text.ptr[i];
        for (int bit = 0; bit < 8; bit++)
            crc = crc >> 1 ^ (crc & 1 ? 0xedb88320 : 0);
    }
    return ~crc;
}

/* The least number whose six octal digits, as a hash tag, have this slot. It needs no search: a
 * slot is a CRC, which is linear, so each bit of the slot flips a fixed set of bits in the number.
 */
static uint32_t tag_of_slot(uint32_t slot) {
    static const uint32_t tag_of_slot_0 = 0242353;
    static const uint32_t flips[] = {0240607, 0061230, 0041324, 0042553, 0200233, 0201162, 0221743,
                                     0041320, 0001104, 0041657, 0240717, 0061010, 0041764, 0240571};
    uint32_t tag = tag_of_slot_0;
    for (size_t bit = 0; bit < PAT__COUNT(flips); bit++)
        tag ^= slot >> bit & 1 ? flips[bit] : 0;
    return tag;
}

pat_str pat__slot_tag(pat__slot_text *text, int slot) {
    uint32_t tag = tag_of_slot((uint32_t)slot);
    for (size_t i = sizeof text->octal; i > 0; i--, tag /= 8)
        text->octal[i - 1] = (char)('0' + tag % 8);
    return (pat_str){text->octal, sizeof text->octal};
}

pat_str pat__shard_tag(pat__shard_text *text, int shards, pat_str subject) {
    if (shards == 0)
        return PAT__LIT("{:");
    /* Each shard sits in the middle of an equal share of the slots. */
    const uint32_t count = (uint32_t)shards, shard = crc32_of(subject) % count;
    pat__slot_text octal;
    const pat_str tag = pat__slot_tag(&octal, (int)((2 * shard + 1) * (PAT__SLOTS / 2) / count));
    pat__digits digits;
    const char *const end =
        pat__join(text->text, PAT__PARTS(PAT__LIT("/"), pat__format_int(&digits, shards),
                                         PAT__LIT("{"), tag, PAT__LIT("}")));
    return (pat_str){text->text, (size_t)(end - text->text)};
}
