/* Looking a job up, and waiting for its end. A caller that waits marks the job's record, and the
 * script that ends a marked job publishes on that job's own channel. */
#include "patterns/queue/internal.h"

#include "core/token.h"
#include "patterns/queue/status.lua.h"
#include "patterns/queue/watch.lua.h"

typedef struct {
    pat__op op;
    char id[PAT_MAX_JOB_ID];
    size_t id_length;
} status_op;

void pat_job_status_clear(pat_job_status *status) {
    if (status) {
        pat__free_const(status->result.ptr); /* The reason follows it. */
        *status = (pat_job_status){0};
    }
}

static void clear_status(void *status) {
    pat_job_status_clear(status);
}

static pat_job_state state_of(const pat__record *record, int64_t now_us) {
    switch (record->state) {
    case 'r':
        return PAT_STATE_READY;
    case 'd':
    case 'w':
        return record->stamp_us > now_us && record->stamp_us > record->pushed_us ? PAT_STATE_DELAYED
                                                                                 : PAT_STATE_READY;
    case 'l':
        return PAT_STATE_LEASED;
    case 'f':
        return PAT_STATE_DONE;
    case 'x':
        return PAT_STATE_DEAD;
    default:
        return PAT_STATE_UNKNOWN;
    }
}

static bool has_ended(pat_job_state state) {
    return state == PAT_STATE_DONE || state == PAT_STATE_DEAD;
}

static void report(pat__op *op, const pat__record *record, pat_job_state state) {
    pat_job_status *const out = op->out;
    char *text = pat__op_alloc_result(op, record->text.len + 2);
    if (!text)
        return;
    *out = (pat_job_status){.state = state,
                            .attempts = record->attempts,
                            .pushed_ms = record->pushed_us / 1000,
                            .ended_ms = has_ended(state) ? record->stamp_us / 1000 : 0};
    out->result =
        pat__copy_and_advance(&text, state == PAT_STATE_DONE ? record->text : PAT__LIT(""));
    out->reason =
        pat__copy_and_advance(&text, state == PAT_STATE_DEAD ? record->text : PAT__LIT(""));
}

static pat__step_fn look_up;

static void read_status(pat__op *op, const pat__replies *replies) {
    pat_str bytes;
    int64_t now_us;
    pat__record record = {0};
    if (!pat__reply_unpack(replies->at[0], "sn", &bytes, &now_us) ||
        (bytes.len > 0 &&
         (!pat__read_record(bytes, &record) || state_of(&record, now_us) == PAT_STATE_UNKNOWN))) {
        pat__op_unexpected(op);
        return;
    }
    const pat_job_state state = state_of(&record, now_us);
    op->step = look_up;
    if (state != PAT_STATE_UNKNOWN &&
        (has_ended(state) || !pat__op_wait(op, PAT__QUEUE_LONGEST_WAIT_MS)))
        report(op, &record, state);
}

static void look_up(pat__op *op, const pat__replies *none) {
    const status_op *const self = (status_op *)op;
    (void)none;
    op->step = read_status;
    pat__queue_call(op, op->handle, pat__op_wait_left_ms(op) > 0 ? &watch_lua : &status_lua,
                    PAT__RESULT_KEYS);
    PAT__ARG(op, (pat_str){self->id, self->id_length});
    pat__merge_equal(op);
}

pat_op pat_queue_status(const pat_queue *queue, pat_str id, int64_t wait_ms, pat_job_status *out) {
    static const pat__op_kind kind = {.name = "queue_status",
                                      .handle = "queue",
                                      .size = sizeof(status_op),
                                      .out_size = sizeof *out,
                                      .clear = clear_status};
    status_op *const self = pat__op_new(&kind, queue, out);
    if (pat__op_ok(self) && pat__check_job_id(&self->op, id) &&
        pat__check_range(&self->op, "wait_ms", wait_ms, 0, PAT_MAX_DURATION_MS)) {
        pat__op *const op = &self->op;
        self->id_length = id.len;
        pat__join(self->id, &id, 1);
        op->max_wait_ms = wait_ms;
        if (wait_ms > 0) {
            char sha[PAT__SHA_LENGTH + 1]; /* As in includes/watchers.lua. */
            pat__script_sha(sha, (pat_str){self->id, id.len});
            op->channel =
                pat__op_copy(op, PAT__PARTS(queue->channel, PAT__LIT(":"), pat_cstr(sha)));
            pat__op_queue_for(op, op->channel, 0, look_up);
        }
        look_up(op, NULL);
    }
    return pat__op_ready(self);
}
