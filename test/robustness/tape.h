/* What real servers answered to an operation, and playing that back to it with changes. */
#ifndef ROBUSTNESS_TAPE_H
#define ROBUSTNESS_TAPE_H

#include "catalogue.h"
#include "mutate.h"

typedef struct tape tape;

/* Refills the stage and runs the operation, with the steps that it takes on a cluster, and again if
 * it takes others on one server. What is not needed is NULL: both, if the operation does not apply
 * to this variant. */
void tape_record(const deployment *servers, const stage *scene, size_t variant,
                 const operation *entry, tape *pair[2]);

/* Whether the operation read any reply. */
bool tape_has_replies(const tape *played);

/* Builds the operation again and steps it, through replies that go wrong for a while. If it
 * outlasts the tape, the servers take over. It must end, in an error or in a result that can be
 * read. */
pat_status tape_play(const tape *played, dice *d);

/* NULL is ignored. */
void tape_free(tape *played);

#endif
