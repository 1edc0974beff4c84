/* The hash tags of the shards option, against the rule in docs/keys.md. */
#include "core/shard.h"
#include "core/wire.h"
#include "support/test.h"

static pat_str key_of(int shards, pat_str subject) {
    static char key[64];
    pat__shard_text tag;
    char *const end = pat__join(key, PAT__PARTS(PAT__SHARDED_SUBJECT(&tag, shards, subject)));
    *end = '\0';
    return (pat_str){key, (size_t)(end - key)};
}

/* The wanted tags come from Python's zlib.crc32() and binascii.crc_hqx(). */
TEST(tags_are_what_another_language_computes) {
    EXPECT_STR(key_of(0, S("ann")), S("{:ann}"));
    EXPECT_STR(key_of(16, S("ann")), S("/16{022203}ann"));
    EXPECT_STR(key_of(16, (pat_str){0}), S("/16{203504}"));
    EXPECT_STR(key_of(1, S("123456789")), S("/1{002622}123456789"));
    EXPECT_STR(key_of(16384, S("123456789")), S("/16384{202024}123456789"));
    EXPECT_STR(key_of(1000, S("{a}\0\xff")), S("/1000{222614}{a}\0\xff"));
}

TEST(a_tag_is_the_least_octal_number_with_its_slot) {
    static unsigned least[PAT__SLOTS];
    char word[32];
    for (unsigned number = 01000000; number-- > 0;)
        least[pat__key_slot((pat_str){word, (size_t)sprintf(word, "%06o", number)})] = number;
    for (int i = 0; i < 2000; i++) {
        const pat_str key = key_of(PAT__SLOTS, (pat_str){word, (size_t)sprintf(word, "%d", i)});
        EXPECT_INT(strtol(key.ptr + strlen("/16384{"), NULL, 8), least[pat__key_slot(key)]);
    }
}

TEST(subjects_spread_evenly_over_shards_and_shards_over_slots, .rows = 3) {
    enum { EACH = 500 };
    const int shards = (const int[]){3, 16, 100}[row];
    int subjects_in[PAT__SLOTS] = {0};
    char word[32];
    for (int i = 0; i < EACH * shards; i++)
        subjects_in[pat__key_slot(
            key_of(shards, (pat_str){word, (size_t)sprintf(word, "{shop}user:%d", i)}))]++;
    int total = 0;
    for (int shard = 0; shard < shards; shard++) {
        const int count = subjects_in[(2 * shard + 1) * PAT__SLOTS / (2 * shards)];
        EXPECT_BETWEEN(count, EACH * 8 / 10, EACH * 12 / 10);
        total += count;
    }
    EXPECT_INT(total, EACH * shards);
}
