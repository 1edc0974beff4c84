#include "engine/pipeline/delivery.h"

#include <stdlib.h>

#ifdef PAT_ASSERTIONS
#undef NDEBUG
#include <assert.h>

#define TO(state) (1U << (state))

void pat__assert_transition(const pat__command *command, pat__command_state to) {
    static const unsigned allowed[] = {
        [PAT__BUILT] = TO(PAT__UNROUTED),
        [PAT__UNROUTED] = TO(PAT__HELD) | TO(PAT__QUEUED),
        [PAT__BACKING_OFF] = TO(PAT__UNROUTED),
        [PAT__HELD] = TO(PAT__UNROUTED),
        [PAT__QUEUED] = TO(PAT__SENT) | TO(PAT__DEFERRED) | TO(PAT__UNROUTED),
        [PAT__DEFERRED] = TO(PAT__AWAITING_DEDICATED) | TO(PAT__UNROUTED),
        [PAT__AWAITING_DEDICATED] = TO(PAT__ASSIGNED) | TO(PAT__UNROUTED),
        [PAT__ASSIGNED] = TO(PAT__SENT) | TO(PAT__UNROUTED) | TO(PAT__BACKING_OFF),
        [PAT__SENT] = TO(PAT__UNCONFIRMED) | TO(PAT__UNROUTED) | TO(PAT__BACKING_OFF) |
                      TO(PAT__QUEUED) | TO(PAT__HELD),
        [PAT__UNCONFIRMED] = TO(PAT__UNROUTED) | TO(PAT__BACKING_OFF),
        [PAT__DONE] = 0};
    const pat__command_state from = command->delivery.state;
    assert(to == PAT__DONE ? from != PAT__DONE : (allowed[from] & TO(to)) != 0);
    assert((command->delivery.pipeline != NULL) == (to == PAT__SENT || to == PAT__UNCONFIRMED));
}
#endif

bool pat__command_resolve(pat__command *command) {
    pat__submitter *const submitter = command->op->runner;
    pat__command_move(command, PAT__DONE, NULL);
    return submitter->resolved(submitter);
}

void pat__command_fail(pat__command *command, const pat_error *error) {
    pat__op_fail_as(command->op, error);
    pat__command_resolve(command);
}

void pat__commands_fail(pat__list *commands, const pat_error *error) {
    PAT__EACH (at, commands)
        pat__command_fail(pat__command_at(at), error);
}

void pat__command_decline(pat__command *command) {
    command->op->must_poll = true;
    pat__op_drop_commands(command->op);
    pat__command_resolve(command);
}

void pat__command_note_cause(pat__command *command, const pat_error *cause) {
    pat__op *const op = command->op;
    if (op->retry_cause && strcmp(op->retry_cause, cause->message) == 0)
        return;
    free(op->retry_cause);
    op->retry_cause = strdup(cause->message);
}
