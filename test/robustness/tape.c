#include "tape.h"

#include "core/clock.h"
#include "core/run.h"
#include "engine/pipeline/call.h"

#include <stdlib.h>

enum { MAX_REPLIES = 128, MAX_STEPS = 500 };

typedef struct {
    uint64_t asked; /* The script, or the command's name. */
    redisReply *reply;
} exchange;

struct tape {
    const deployment *servers;
    const stage *scene;
    size_t variant;
    const operation *entry;
    pat__topology_kind topology;
    exchange exchanges[MAX_REPLIES];
    size_t count;
};

typedef struct {
    const tape *played;
    dice *dice;
    bool used[MAX_REPLIES];
    size_t position, wrong_from, wrong_until;
} playback;

typedef redisReply *answer_fn(pat__command *command, void *arg);

static uint64_t asked_by(const pat__command *command) {
    if (command->script)
        return pat__hash(command->script->user_supplied ? S("") : pat_cstr(command->script->sha));
    pat_str words = {command->op->words.data + command->shared.start, command->shared.arg_bytes};
    pat__split(&words, '\n');
    return pat__hash(pat__split(&words, '\r'));
}

static pat_status perform(const tape *t, bool wants_result, answer_fn *answer, void *arg) {
    pat_error outcome;
    void *const out = wants_result ? result_new(t->entry->result) : NULL;
    pat__op *const op = pat__op_of(t->entry->build(out));
    int steps = 0;
    op->started_ms = pat__monotonic_ms();
    op->topology = t->topology;
    do {
        DEMAND(++steps < MAX_STEPS);
        int64_t waited_ms = op->pause_ms;
        for (size_t i = 0; pat__op_ok(op) && i < op->command_count; i++) {
            waited_ms += op->commands[i].blocks_ms;
            pat__call_answer_alone(&op->commands[i], answer(&op->commands[i], arg));
        }
        op->max_wait_ms -= waited_ms < op->max_wait_ms ? waited_ms : op->max_wait_ms;
        pat__op_advance(op);
    } while (pat__op_ok(op) && (op->command_count > 0 || op->pause_ms > 0));
    pat__op_finish(op, &outcome);
    pat__op_free(op);
    result_finish(t->entry->result, out, &outcome);
    return outcome.status;
}

static redisReply *ask_server(const tape *t, pat__command *command) {
    const pat_str key = pat__command_key(command);
    redisContext *const link = server_connect(deployment_owner(t->servers, key.ptr ? key : S("")));
    pat__buffer call = {0};
    void *reply = NULL;
    pat__server_call planned = pat__call_plan(&command, 1, NULL);
    DEMAND(pat__call_write(&planned, &command, NULL, true, &call));
    DEMAND(redisAppendFormattedCommand(link, call.data, call.len) == REDIS_OK);
    DEMAND(redisGetReply(link, &reply) == REDIS_OK && reply);
    pat__buffer_free(&call);
    redisFree(link);
    return reply;
}

static redisReply *record(pat__command *command, void *arg) {
    tape *const t = arg;
    redisReply *const reply = ask_server(t, command);
    DEMAND(t->count < MAX_REPLIES);
    t->exchanges[t->count++] = (exchange){asked_by(command), reply_copy(reply)};
    return reply;
}

static tape *fill_tape(const tape *blank, pat__topology_kind kind) {
    tape *const t = memcpy(allocate(sizeof *t), blank, sizeof *t);
    t->topology = kind;
    stage_refill(t->scene, t->variant);
    const pat_status status = perform(t, true, record, t);
    DEMAND(status == PAT_OK || status == PAT_EINVAL || status == t->entry->refusal);
    if (status != PAT_EINVAL)
        return t;
    tape_free(t);
    return NULL;
}

static bool is_like(const tape *a, const tape *b) {
    bool alike = a->count == b->count;
    for (size_t i = 0; alike && i < a->count; i++)
        alike = a->exchanges[i].asked == b->exchanges[i].asked;
    return alike;
}

void tape_record(const deployment *servers, const stage *scene, size_t variant,
                 const operation *entry, tape *pair[2]) {
    const tape blank = {.servers = servers, .scene = scene, .variant = variant, .entry = entry};
    trying("%s in variant %zu", entry->code, variant);
    pair[1] =
        strcmp(servers->topology->name, "cluster") != 0 ? fill_tape(&blank, PAT__SINGLE) : NULL;
    pair[0] = fill_tape(&blank, PAT__CLUSTER);
    if (pair[1] && (!pair[0] || is_like(pair[0], pair[1]))) {
        tape_free(pair[1]);
        pair[1] = NULL;
    }
}

bool tape_has_replies(const tape *played) {
    return played->count > 0;
}

/* The next real reply to such a command, or the last one again. NULL if there was none. */
static redisReply *recall(playback *self, const pat__command *command) {
    const uint64_t asked = asked_by(command);
    const redisReply *found = NULL;
    for (size_t i = 0; i < self->played->count; i++) {
        if (self->played->exchanges[i].asked != asked)
            continue;
        found = self->played->exchanges[i].reply;
        if (!self->used[i]) {
            self->used[i] = true;
            break;
        }
    }
    return found ? reply_copy(found) : NULL;
}

static redisReply *distort(pat__command *command, void *arg) {
    playback *const self = arg;
    const size_t position = self->position++;
    /* A tape that repeats itself may always have another page. A real server does not. */
    if (position > self->wrong_until + 2 * self->played->count)
        return ask_server(self->played, command);
    redisReply *reply = recall(self, command);
    if (position >= self->wrong_until)
        return reply ? reply : reply_of_text(REDIS_REPLY_ERROR, "ERR", 3);
    if (!reply)
        return reply_invent(self->dice);
    if (position >= self->wrong_from)
        for (size_t changes = roll(self->dice, 3) + (position == self->wrong_from); changes > 0;
             changes--)
            reply_mutate(self->dice, &reply);
    return reply;
}

pat_status tape_play(const tape *played, dice *d) {
    playback self = {
        .played = played, .dice = d, .wrong_from = roll(d, played->count + !played->count)};
    self.wrong_until = self.wrong_from + 1 + (roll(d, 2) ? roll(d, 8) : 0);
    stage_close(); /* New handles, since a deny cache would answer in place of the tape. */
    played->scene->open(played->variant);
    return perform(played, roll(d, 8) > 0, distort, &self);
}

void tape_free(tape *played) {
    for (size_t i = 0; played && i < played->count; i++)
        freeReplyObject(played->exchanges[i].reply);
    free(played);
}
