/* Confirming writes on a borrowed line: check that the server can, let the commands run, hold their
 * replies, and ask WAIT or WAITAOF once for them all. */
#include "engine/pipeline/pipeline.h"

#include "core/number.h"
#include "engine/pipeline/barrier.lua.h"
#include "engine/routing/node.h"
#include "engine/scheduler/request.h"

#include <inttypes.h>
#include <stdlib.h>

static unsigned ability_for(const pat__durability *durability) {
    return durability->fsync ? 2 : 1;
}

static void send_wait(pat__line *line, int replicas, int64_t wait_ms) {
    pat__digits digits[2];
    const pat_str count = pat__format_int(&digits[0], replicas),
                  timeout = pat__format_int(&digits[1], wait_ms);
    if (line->durability.fsync)
        pat__connection_send(line->connection,
                             PAT__PARTS(PAT__LIT("WAITAOF"), PAT__LIT("1"), count, timeout));
    else
        pat__connection_send(line->connection, PAT__PARTS(PAT__LIT("WAIT"), count, timeout));
    line->checks_due++;
    pat__connection_flush(line->connection);
}

bool pat__durable_prepare(pat__line *line) {
    if (line->durability.wait_ms == 0 || (line->abilities & ability_for(&line->durability)))
        return true;
    send_wait(line, 0, 1);
    return false;
}

void pat__durable_confirm(pat__line *line) {
    const pat__command *const last = pat__command_at(line->held.prev);
    if (last->keyed) {
        if (last->delivery.asking)
            pat__connection_send(line->connection, PAT__PARTS(PAT__LIT("ASKING")));
        pat__connection_send(line->connection, PAT__PARTS(PAT__LIT("EVAL"), barrier_lua.source,
                                                          PAT__LIT("1"), pat__command_key(last)));
        line->checks_due += last->delivery.asking ? 2 : 1;
    }
    send_wait(line, line->durability.replicas, line->durability.wait_ms);
}

static void read_ability(pat__line *line, const redisReply *reply) {
    pat_error refusal;
    if (!pat__reply_is_error(reply)) {
        line->abilities |= ability_for(&line->durability);
        return;
    }
    pat__describe_server_error(reply, &refusal);
    /* A primary that has just been demoted refuses WAIT too, and then another should be tried. */
    if (pat__classify_error(reply) == PAT__TEMPORARY || strstr(reply->str, "replica instances")) {
        pat__node_misplaced(line->node, line);
        pat__connection_fail(line->connection, PAT_EUNAVAILABLE, "%s", refusal.message);
        return;
    }
    if (line->durability.fsync && refusal.status == PAT_ESERVER)
        pat__error(&refusal, PAT_ESERVER,
                   "nothing was written: fsync needs WAITAOF, so Redis 7.2 or Valkey with "
                   "appendonly yes (%s)",
                   reply->str);
    PAT__EACH (at, &line->queue)
        pat__command_fail(pat__command_at(at), &refusal);
}

static bool promise_kept(const pat__durability *durability, const redisReply *reply,
                         pat_error *err) {
    int64_t local = 1, replicas;
    if (pat__reply_is_error(reply))
        return pat__error(err, PAT_EINDOUBT,
                          "the primary has the write but did not confirm it (%s)", reply->str);
    if (durability->fsync ? !pat__reply_unpack(reply, "ii", &local, &replicas)
                          : !pat__reply_int(reply, &replicas))
        return pat__error(err, PAT_EINDOUBT,
                          "the primary has the write, but its confirmation made no sense");
    if (local < 1)
        return pat__error(err, PAT_EINDOUBT,
                          "the primary has the write, but not on disk after %" PRId64 " ms",
                          durability->wait_ms);
    return replicas >= durability->replicas ||
           pat__error(err, PAT_EINDOUBT,
                      "the primary has the write, but only %" PRId64
                      " of %d replicas confirmed it within %" PRId64 " ms",
                      replicas, durability->replicas, durability->wait_ms);
}

/* An operation that fell short still takes its remaining steps: half of it would be worse. */
static void note_shortfall(pat__task *task, const pat_error *shortfall) {
    if (!task->shortfall)
        task->shortfall = malloc(sizeof *shortfall);
    if (task->shortfall)
        *task->shortfall = *shortfall;
    else
        pat__op_fail_as(task->op, shortfall);
}

void pat__durable_reply(pat__line *line, const redisReply *reply) {
    if (--line->checks_due > 0)
        return;
    if (pat__list_empty(&line->held)) {
        read_ability(line, reply);
        return;
    }
    pat_error shortfall;
    const bool kept = promise_kept(&line->durability, reply, &shortfall);
    PAT__EACH (at, &line->held) {
        pat__command *const command = pat__command_at(at);
        if (!pat__line_land(line, command))
            continue;
        if (!kept)
            note_shortfall(pat__task_of(command), &shortfall);
        pat__command_resolved(command);
    }
}
