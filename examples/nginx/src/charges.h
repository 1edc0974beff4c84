/* What a request spends from several limits: all of it or nothing.
 *
 * Charges that the library can decide in one atomic step form a batch. If a request has several
 * batches and one does not pass, the others are refunded. */
#ifndef NGX_PATTERNS_CHARGES_H
#define NGX_PATTERNS_CHARGES_H

#include "module.h"

typedef struct {
    size_t first, count;
    pat_verdicts *several; /* Where the library answers, if count is above 1. */
} ngx_patterns_batch;

/* The charges of a batch lie together. */
typedef struct {
    size_t count, batch_count;
    pat_charge *list;
    const ngx_patterns_zone **zones; /* One for each charge. */
    pat_verdict *verdicts;           /* The same, once the charges are kept. */
    ngx_patterns_batch *batches;
    pat_status failure; /* Of a batch that failed, or PAT_OK. */
} ngx_patterns_charges;

/* Where charges are collected, on the stack. */
typedef struct {
    pat_charge list[PAT_MAX_CHARGES];
    const ngx_patterns_zone *zones[PAT_MAX_CHARGES];
    ngx_patterns_batch batches[PAT_MAX_CHARGES];
} ngx_patterns_charges_room;

/* An empty list in room. */
ngx_patterns_charges ngx_patterns_charges_in(ngx_patterns_charges_room *room);

/* Adds one, and borrows its subject. */
void ngx_patterns_charges_add(ngx_patterns_charges *charges, const ngx_patterns_limit *limit,
                              pat_str subject);

/* Moves the charges and their subjects into pool, with room for verdicts. False if memory is out.
 */
bool ngx_patterns_charges_keep(ngx_patterns_charges *charges, ngx_pool_t *pool);

/* Builds an operation for each batch. */
void ngx_patterns_charges_build(ngx_patterns_charges *charges, pat_op *ops);

/* Takes the outcomes of those operations, and starts any refunds. The verdicts of a batch that
 * failed are marked allowed and degraded, since they tell nothing. */
void ngx_patterns_charges_settle(ngx_patterns_charges *charges, const pat_error *outcomes);

/* The index of the verdict that refused with the longest wait, or else has the least remaining. */
size_t ngx_patterns_charges_decisive(const ngx_patterns_charges *charges);

#endif
