/* ratelimit - decides whether a subject (a user, an address, a key) may spend part of a quota.
 *
 * A check is one atomic script on the server's clock, and one round trip. */
#ifndef PATTERNS_RATELIMIT_H
#define PATTERNS_RATELIMIT_H

#include "core.h"

PAT_BEGIN_DECLS

/* The largest limit, burst or cost: all arithmetic is exact up to here. */
#define PAT_MAX_QUOTA INT64_C(1000000000000000)

/* The most limits that one pat_ratelimit_check_all() takes. */
#define PAT_MAX_CHARGES 16

/* A block that does not end. */
#define PAT_FOREVER INT64_MAX

/* How spending is counted. */
typedef enum {
    PAT_SLIDING_WINDOW = 0, /* Exact: never more than limit in any window_ms. */
    PAT_FIXED_WINDOW,       /* Windows start at multiples of window_ms, or follow the calendar. */
    PAT_SLIDING_COUNTER,    /* Two weighted windows, rounded up: approximate, constant memory. */
    PAT_TOKEN_BUCKET        /* GCRA: holds burst, refills limit per window_ms. */
} pat_ratelimit_algorithm;

typedef struct pat_deny_cache pat_deny_cache;
typedef struct pat_fallback pat_fallback;

/* A limit. Limiters with equal name, group and shards share blocks. If their algorithm and window
 * are equal too, they share what was spent, whatever their limit. */
typedef struct {
    const char *name;
    pat_ratelimit_algorithm algorithm;
    int64_t limit; /* 0 denies everything; PAT_OFF allows everything. */
    int64_t window_ms;
    int64_t burst; /* Default: limit. Only a token bucket has one. */
    pat_clock clock;
    const char *group;  /* Puts all subjects in one slot, so that any can be checked together. */
    const char *policy; /* What HTTP headers call it. Default: name. */
    bool blocks;        /* Checks honour pat_ratelimit_block(), at the cost of one more key. */
    int64_t block_ms;   /* Exceeding the limit blocks this long, or PAT_FOREVER. Implies blocks. */
    bool fail_open;     /* In an outage allow, marked degraded, instead of failing. */
    pat_deny_cache *deny_cache;
    __extension__ union {
        uint64_t reserved[16]; /* Later options take the place of these words. */
        __extension__ struct {
            uint64_t unused_first;
            int shards; /* Puts the subjects in only this many cluster slots, so that checks can be
                           fused there. Part of the key. Not with group. Default: any slot. */
            /* Adopts the counters of other programs, such as "rate:<subject>:<window>". Only for a
             * fixed window, and not with group or shards. The key names the window, so this
             * machine's clock chooses it. name is then needed only for blocks. */
            __extension__ union {
                const char *key_template;
                uint64_t key_template_word;
            };
            /* In place of window_ms, for a fixed window: hours, days, ISO weeks or months in zone.
             * With this or anchor_ms, this machine's clock chooses the window. */
            __extension__ union {
                pat_period period;
                uint64_t period_word;
            };
            pat_zone zone;
            /* A fixed window begins at this Unix time, and the others follow from it: with a
             * period, on the same day and at the same time in zone, or on a shorter month's last
             * day. */
            int64_t anchor_ms;
            /* In an outage this process decides by itself. Not with fail_open. */
            __extension__ union {
                pat_fallback *fallback;
                uint64_t fallback_word;
            };
            int64_t
                fallback_limit; /* What it admits for each subject and window. Default: limit. */
            uint64_t unused[8];
        };
    };
} pat_ratelimit_options;

/* The answer to a check. */
typedef struct {
    bool allowed;
    bool never;    /* This cost exceeds the capacity, or the block is for good; retry_after_ms is
                      then the window's length. */
    bool blocked;  /* Denied by a block. */
    bool degraded; /* Given without the server, in an outage. The numbers are the fallback's; after
                      failing open they mean nothing. */
    bool cached;   /* Answered by the deny cache, without asking the server. */
    int64_t limit, remaining; /* A token bucket's limit is its burst. Without a limit they are
                                 PAT_OFF and INT64_MAX. */
    int64_t retry_after_ms;   /* 0 when allowed. Enough, if nobody else spends. */
    int64_t reset_after_ms;   /* Until the whole limit is available again. */
    int64_t more_after_ms;    /* Until remaining grows; 0 if nothing is spent. */
    int64_t spent;            /* What this check spent. */
    int64_t receipt;          /* Tells a refund or a settlement where that was recorded. */
    __extension__ union {
        uint64_t reserved[8];
        int64_t period_ms; /* With a period, the length of the present window. Otherwise 0. */
    };
} pat_verdict;

typedef struct pat_ratelimit pat_ratelimit;

/* Makes a limiter. Returns NULL with PAT_EINVAL or PAT_ENOMEM. */
pat_ratelimit *pat_ratelimit_new(const pat_ratelimit_options *options, pat_error *err);

/* Frees the limiter, not what it stored. NULL is ignored. */
void pat_ratelimit_free(pat_ratelimit *limiter);

/* Spends cost if all of it fits. A denial spends nothing. Cost 0 only looks: it writes nothing, and
 * is allowed even if nothing remains, unless the subject is blocked or the limit is 0. So to limit
 * failed logins, spend first and refund on success. A NULL subject is the empty one.
 *
 * A failure leaves a denial in out. With fail_open or a fallback, PAT_EUNAVAILABLE, PAT_EINDOUBT,
 * PAT_EOVERLOADED and PAT_EFULL become PAT_OK and a degraded verdict. */
PAT_MUST_USE pat_op pat_ratelimit_check(const pat_ratelimit *limiter, pat_str subject, int64_t cost,
                                        pat_verdict *out);

/* Tells whether a check of this cost would be allowed. It spends nothing, creates no key and begins
 * no block, so remaining is what is left now. */
PAT_MUST_USE pat_op pat_ratelimit_peek(const pat_ratelimit *limiter, pat_str subject, int64_t cost,
                                       pat_verdict *out);

/* A check that sleeps until there is room, for up to wait_ms. As soon as it knows that this cannot
 * suffice, it ends with PAT_OK and the denial. One client's waiters for a limit and subject are
 * served in order. It begins no block, and in an outage it answers as a check does, without
 * waiting.
 */
PAT_MUST_USE pat_op pat_ratelimit_wait(const pat_ratelimit *limiter, pat_str subject, int64_t cost,
                                       int64_t wait_ms, pat_verdict *out);

/* One of several limits to check together. */
typedef struct {
    const pat_ratelimit *limiter;
    pat_str subject;
    int64_t cost;
} pat_charge;

/* The answer to several. */
typedef struct {
    bool allowed; /* All had room, and all were spent. */
    bool degraded;
    size_t decisive; /* The charge that refused, or of several the one with the longest wait. If
                        none did, the one with the least remaining. */
    int64_t retry_after_ms;
    size_t count;
    pat_verdict each[PAT_MAX_CHARGES]; /* Here allowed only says that this limit had room. */
    uint64_t reserved[8];
} pat_verdicts;

/* Spends every charge or none. They must all have one group, or else one subject and equal shards.
 * Anything else is PAT_EINVAL on every topology, as is charging one limiter's subject twice. A
 * limiter with a key_template goes with any other, unless the server needs their keys in one slot
 * and they are not. It outlives an outage only if every limiter has fail_open or a fallback. */
PAT_MUST_USE pat_op pat_ratelimit_check_all(const pat_charge *charges, size_t count,
                                            pat_verdicts *out);

/* Returns up to cost of what that check spent, if it still counts against the subject. Refund a
 * check once: the server keeps no list of refunds. */
PAT_MUST_USE pat_op pat_ratelimit_refund(const pat_ratelimit *limiter, pat_str subject,
                                         const pat_verdict *spent, int64_t cost);

/* Replaces what that check spent by actual. A surplus is refunded, if it still counts. A shortfall
 * is spent now, even past the limit, and the subject is then denied until enough has run out. out
 * is what a check of cost 0 would then give, with actual as spent; it may be the same as spent.
 *
 * Settle a check once: the server keeps no list, so after PAT_EINDOUBT a repeat may count twice.
 * With fail_open or a fallback, an outage gives PAT_OK and a degraded verdict, and the server may
 * have recorded nothing. */
PAT_MUST_USE pat_op pat_ratelimit_settle(const pat_ratelimit *limiter, pat_str subject,
                                         const pat_verdict *spent, int64_t actual,
                                         pat_verdict *out);

/* Forgets all that subject has spent. A block stays. */
PAT_MUST_USE pat_op pat_ratelimit_reset(const pat_ratelimit *limiter, pat_str subject);

/* Denies subject for duration_ms, or PAT_FOREVER, in place of any earlier block. The limiter must
 * have blocks set. */
PAT_MUST_USE pat_op pat_ratelimit_block(const pat_ratelimit *limiter, pat_str subject,
                                        int64_t duration_ms);

/* Lifts subject's block. What it has spent stays. */
PAT_MUST_USE pat_op pat_ratelimit_unblock(const pat_ratelimit *limiter, pat_str subject,
                                          bool *was_blocked);

/* Makes a cache that remembers about capacity denials (0: 10,000), so that repeats are refused
 * without asking the server. It never refuses a request that would fit, except that a reset, refund
 * or unblock made without this cache, or a lost key, is seen up to five seconds late (with a clock:
 * when the denial runs out). Any limiters and
 * threads may share it, if they use the same servers. Returns NULL with PAT_EINVAL or PAT_ENOMEM.
 */
pat_deny_cache *pat_deny_cache_new(size_t capacity, pat_error *err);

/* Frees the cache once no limiter uses it. NULL is ignored. */
void pat_deny_cache_free(pat_deny_cache *cache);

/* Makes the memory in which limiters count during an outage, for about capacity subjects (0:
 * 10,000). Beyond that, those that have used least of their limit are forgotten. Any limiters and
 * threads may share it. Returns NULL with PAT_EINVAL or PAT_ENOMEM. */
pat_fallback *pat_fallback_new(size_t capacity, pat_error *err);

/* Frees the fallback once no limiter uses it. NULL is ignored. */
void pat_fallback_free(pat_fallback *fallback);

/* Which headers to format, besides Retry-After. Combine them with |. */
typedef enum {
    PAT_HEADERS_DRAFT_10 = 1, /* RateLimit and RateLimit-Policy, as in the IETF's tenth draft. */
    PAT_HEADERS_X = 2         /* X-RateLimit-Limit, -Remaining and -Reset, the last in seconds. */
} pat_header_style;

/* Response headers. Each value is terminated, and lies in the buffer that the caller gave. */
typedef struct {
    size_t count;
    pat_field fields[8];
    uint64_t reserved[4];
} pat_headers;

/* Formats the headers for a verdict, rounding seconds up. Retry-After comes with every denial. A
 * degraded verdict, or a limiter without a limit, gives no numbers. A bucket whose burst is above
 * its limit has the burst as its quota, and the time to refill that as its window. Bytes of a
 * policy's name that a header cannot hold are percent-escaped. 256 bytes hold the headers of a
 * 30-byte name; too small a buffer is PAT_EINVAL and gives none. */
pat_status pat_ratelimit_headers(const pat_ratelimit *limiter, const pat_verdict *verdict,
                                 unsigned styles, char *buffer, size_t size, pat_headers *out,
                                 pat_error *err);

/* The same for several limits: the draft's headers list them all, the rest show the decisive one.
 * Policies of equal name get their windows appended, as in "api-1s" and "api-month". */
pat_status pat_ratelimit_headers_all(const pat_charge *charges, const pat_verdicts *verdicts,
                                     unsigned styles, char *buffer, size_t size, pat_headers *out,
                                     pat_error *err);

struct sockaddr;

/* Room for the subject of an address. */
typedef struct {
    char text[48];
} pat_address_text;

/* Makes a subject of a peer's address, in text: "192.0.2.7", also for an IPv6 address that stands
 * for it (IPv4-mapped, NAT64, 6to4 or Teredo); any other IPv6 address's /64, since one customer has
 * all of it; and "local" for any other family or NULL. */
pat_str pat_address_subject(const struct sockaddr *address, pat_address_text *text);

PAT_END_DECLS
#endif
