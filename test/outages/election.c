/* Which primary is believed, for sequences of answers that real sentinels are hard to bring to. */
#include "engine/routing/election.h"

#include "support/test.h"

enum { MAX_SENTINELS = 5 };

/* A story is a list of words:
 *
 *   2B5   sentinel 2 names server B, in epoch 5; 2B- if the ACL hides epochs
 *   2B5+  the same, on a new connection
 *   !     the first round ends
 *   v ^   the primary that is believed stops answering, or answers again
 *   =B    B must be believed now; =? if none must */
static const struct {
    size_t sentinels;
    const char *title, *story;
} stories[] = {
    {3, "no answer, no choice", "! =?"},
    {3, "one answer is enough to begin", "1A0 ! =A"},
    {3, "the highest epoch beats a majority", "0A0 1A0 2B1 ! =B"},
    {3, "the majority decides if epochs are hidden", "0A- 1B- 2B- ! =B 0A- =B"},
    {3, "a higher epoch is followed at once", "0A0 1A0 2A0 ! 2B1 =B 0A0 1A0 =B"},
    {3, "an epoch that was read just before the address", "0A0 1A0 2A0 ! 2B0 =B 0A0 =B 2B1 1A0 =B"},
    {3, "a later failover may return", "0A0 1A0 ! 0B1 0A2 =A 1B1 =A"},
    {3, "the epoch rises with no change of address", "0A0 ! 0A2 1B1 =A"},
    {3, "a missed failover is not followed", "0A0 1A0 ! 0C2 1B1 =C"},
    {3, "one stale sentinel, while the primary fails", "0A0 1B1 2B1 ! v 0A0 =B"},
    {3, "a stale majority, while the primary fails", "0A0 1A0 2B1 ! v 0A0 1A0 =B"},
    {3, "a stale majority that once named it", "0A0 1A0 2A0 ! 0B1 1B1 2B1 2A2 v 0B1 1B1 =A"},
    {1, "a load balancer shows a stale one", "0B1 ! 0A0+ =B 0B1+ 0A0+ =B"},
    {1, "a load balancer, with hidden epochs", "0A- ! 0B- =B 0A-+ =B"},
    {1, "a load balancer lowers no epoch", "0A2 ! 0A0+ 0B1+ =A"},

    {3, "hidden: one that changes its answer is followed", "0A- 1A- 2A- ! 1B- =B 0A- 2A- =B"},
    {3, "hidden: so it is on a new connection", "0A- 1A- 2A- ! 1B-+ =B"},
    {3, "hidden: a later failover may return", "0A- 1A- 2A- ! 0B- 1B- 0A- =A"},
    {3, "hidden: a latecomer does not outvote the rest", "0B- 1B- ! 2A- =B v 2A- =B"},
    {3, "hidden: nor while the primary fails", "0B- 1B- ! v 2A- =B"},
    {3, "hidden: a stale majority, while the primary fails", "0A- 1A- 2A- ! 2B- v 0A- 1A- =B"},
    {3, "hidden: latecomers correct a stale first choice", "0A- ! 1B- =A 2B- =B 0A- =B"},
    {3, "hidden: a failing primary yields to a newcomer", "0A- ! v 1B- =B"},
    {5, "hidden: many former primaries", "0A- 1A- ! 0B- 0C- 0D- 0E- 1A- =E"},

    {3, "set up anew, while the primary works", "0B3 1B3 2B3 ! 0A0+ 1A0+ 2A0+ =B v 0A0 =A"},
    {3, "set up anew, with one gone", "0B3 1B3 2B3 ! v 0A0+ =B 1A0+ =A"},
    {3, "set up anew, and then a failover", "0B3 1B3 2B3 ! v 0A0+ 1A0+ 2A0+ ^ 0C1 =C"},
    {3, "set up anew for the same primary", "0B3 1B3 2B3 ! 0B0+ 1B0+ 2B0+ 0A1 =A"},
    {3, "only one is set up anew", "0B3 1B3 2B3 ! 0B0+ 1A1+ =B"},
};

static pat__address address_of(char name) {
    pat__address address;
    EXPECT(pat__address_set(&address, S("10.0.0.1"), name));
    return address;
}

static void elect(pat__primary *primary, const pat__ballot *ballot) {
    const pat__primary before = *primary;
    const bool changed = pat__elect(primary, ballot);
    EXPECT_INT(changed,
               primary->is_known &&
                   (!before.is_known || !pat__address_equal(&before.address, &primary->address)));
}

TEST(the_newest_configuration_is_believed, .rows = COUNT_OF(stories)) {
    pat__sentinel_vote votes[MAX_SENTINELS] = {0};
    pat__primary primary = {0};
    pat__address failing;
    pat__ballot ballot = {.votes = votes, .count = stories[row].sentinels};
    for (const char *word = stories[row].story; *word; word += strspn(word, " ")) {
        if (*word == '!') {
            elect(&primary, &ballot);
        } else if (*word == 'v' || *word == '^') {
            failing = primary.address;
            ballot.unusable = *word == 'v' ? &failing : NULL;
        } else if (*word == '=') {
            const int believed = primary.is_known ? primary.address.port : '?';
            ck_assert_msg(believed == word[1], "%s: %c is believed at \"%s\"", stories[row].title,
                          believed, word);
        } else {
            pat__sentinel_vote *const vote = &votes[word[0] - '0'];
            const pat__sentinel_vote previous = *vote,
                                     answer = {.address = address_of(word[1]),
                                               .epoch =
                                                   word[2] == '-' ? PAT__NO_EPOCH : word[2] - '0'};
            pat__ballot answered = ballot;
            answered.latest = vote;
            answered.previous = &previous;
            answered.same_connection = previous.is_given && word[3] != '+';
            pat__record_vote(vote, &answer);
            if (primary.is_known)
                elect(&primary, &answered);
        }
        word += strcspn(word, " ");
    }
}
