/* The connection to one sentinel, which is asked for the primary's address and epoch. */
#ifndef PAT__SENTINEL_LINK_H
#define PAT__SENTINEL_LINK_H

#include "engine/net/connection.h"
#include "engine/routing/election.h"

typedef struct pat__sentinel_link pat__sentinel_link;

/* The question has been answered with vote, or else has failed, and link->failure says why. */
typedef void pat__sentinel_answered_fn(pat__sentinel_link *link, const pat__sentinel_vote *vote);

struct pat__sentinel_link {
    /* The owner sets these, and zeroes the rest. */
    pat__reactor *reactor;
    const pat__address *address;
    pat__sentinel_answered_fn *answered;
    void *owner;

    pat__connection *connection;
    bool is_asking;
    bool is_silent;    /* The owner's. An answer, or a refused connection, clears it. */
    bool has_answered; /* An earlier question, on this connection. */
    uint64_t round;    /* The owner's: that of the latest question. */
    int64_t asked_ms;
    pat_error failure;

    bool hides_epoch, awaits_epoch;
    int64_t epoch;
    pat__timer timer;
};

/* Connects, if need be, and asks. It must not be asking already. */
void pat__sentinel_link_ask(pat__sentinel_link *link);

void pat__sentinel_link_close(pat__sentinel_link *link);

/* Reads the reply to SENTINEL GET-MASTER-ADDR-BY-NAME. */
bool pat__sentinel_read_address(const redisReply *reply, const pat__address *sentinel,
                                pat_str service, pat__address *address, pat_error *err);

#endif
