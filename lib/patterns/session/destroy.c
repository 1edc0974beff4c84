/* Ending one session. The hash is deleted first and its index entry in a second step, since only
 * the hash says who the user is. */
#include "patterns/session/store.h"

#include "patterns/session/destroy.lua.h"
#include "patterns/session/unlist.lua.h"

void pat__session_send_destroy(pat__session_op *self) {
    pat__call(&self->op, &destroy_lua);
    pat__session_id_key(&self->op, &self->id);
}

void pat__session_unlist(pat__session_op *self, const pat__session_record *record) {
    if (record->user.len == 0)
        return;
    pat__call(&self->op, &unlist_lua);
    pat__session_index_key(&self->op, self->id.text, record->user);
    PAT__ARG(&self->op, record->handle, pat__session_digest(&self->id));
}

void pat__session_read_unlisted(pat__op *op, const pat__replies *replies) {
    if (replies->at[0]->type != REDIS_REPLY_INTEGER)
        pat__op_unexpected(op);
}

static void read_destroyed(pat__op *op, const pat__replies *replies) {
    pat__session_op *const self = (pat__session_op *)op;
    pat__session_record record;
    if (replies->count == 0 || pat__session_follow(self, replies->at[0]) ||
        !pat__session_read(op, replies->at[0], &record))
        return;
    *(bool *)op->out = true;
    pat__session_unlist(self, &record);
    op->step = pat__session_read_unlisted;
}

pat_op pat_session_destroy(const pat_sessions *store, pat_str id, bool *found) {
    static const pat__op_kind kind = {.name = "session_destroy",
                                      .handle = "store",
                                      .size = sizeof(pat__session_op),
                                      .out_size = sizeof *found,
                                      .step = read_destroyed};
    pat__session_op *const self = pat__op_new(&kind, store, found);
    if (pat__op_ok(self) && pat__session_id_parse(&self->id, id)) {
        self->send = pat__session_send_destroy;
        self->send(self);
    }
    return pat__op_ready(self);
}
