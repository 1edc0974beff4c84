#include "patterns/leaderboard/native_reads.h"

#include "core/number.h"
#include "core/rewrite.h"
#include "patterns/leaderboard/bare_read.lua.h"
#include "patterns/leaderboard/page.h"

static void send_on_key(pat__op *call, const char *name, pat_str key) {
    pat__send(call, PAT_READS, name);
    PAT__KEY(call, key);
}

/* count must be positive. */
static void send_range(pat__op *call, pat_str key, bool lowest_wins, int64_t offset,
                       int64_t count) {
    send_on_key(call, lowest_wins ? "ZRANGE" : "ZREVRANGE", key);
    pat__arg_int(call, offset);
    pat__arg_int(call, offset + count - 1);
    pat__arg_text(call, "WITHSCORES");
}

static bool read_count(const redisReply *reply, int64_t *count) {
    return pat__reply_int(reply, count) && *count >= 0 && *count <= PAT__MAX_EXACT;
}

/* Makes the reply of includes/page.lua, for a first row whose rank is its position plus one. It
 * takes the elements of range. Returns NULL if memory is out. */
static redisReply *new_page(redisReply *range, int64_t size, int64_t position) {
    const int64_t trailer[PAT__TRAILER_LENGTH] = {[PAT__TRAILER_SIZE] = size,
                                                  [PAT__TRAILER_POSITION] = position,
                                                  [PAT__TRAILER_RANK] = position + 1};
    redisReply *const page = pat__reply_new_empty_array(range->elements + PAT__TRAILER_LENGTH);
    if (!page)
        return NULL;
    for (size_t i = 0; i < range->elements; i++) {
        page->element[i] = range->element[i];
        range->element[i] = NULL;
    }
    for (size_t i = 0; i < PAT__TRAILER_LENGTH; i++) {
        page->element[range->elements + i] = pat__reply_new_int(trailer[i]);
        if (!page->element[range->elements + i]) {
            pat__reply_free(page);
            return NULL;
        }
    }
    return page;
}

/* The inverse of pat__take_double(). */
static void put_double(char *bytes, double value) {
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    for (size_t i = 0; i < sizeof bits; i++)
        bytes[i] = (char)(bits >> 8 * i);
}

/* Makes the reply of includes/standing.lua for ordinal ranks. Returns false if score or position
 * has the wrong shape. */
static bool new_standing(const redisReply *score, const redisReply *position, int64_t size,
                         redisReply **answer) {
    int64_t above;
    double value;
    if (pat__reply_is_nil(score)) {
        *answer = pat__reply_new_int(size);
        return true;
    }
    if (!pat__reply_double(score, &value) || !read_count(position, &above))
        return false;
    const double fields[] = {(double)size, (double)above, (double)(above + 1), value};
    char packed[sizeof fields];
    for (size_t i = 0; i < PAT__COUNT(fields); i++)
        put_double(packed + i * sizeof(double), fields[i]);
    *answer = pat__reply_new_text((pat_str){packed, sizeof packed});
    return true;
}

/* The items of bare_read.lua. */
enum { OFFSET, MEMBER_OR_COUNT };

static bool wants_standing(const pat__command *command) {
    return pat__item_arg(command, OFFSET).len == 0;
}

static int64_t item_number(const pat__command *command, size_t index) {
    int64_t value = 0;
    (void)pat__parse_int(pat__item_arg(command, index), &value);
    return value;
}

/* The distinct reads of a group. Its transaction is ZCARD, one rank or range for each read and, if
 * any of them is a standing, one ZMSCORE for all those. */
typedef struct {
    uint8_t read_of[PAT__MAX_GROUP];       /* For each command. */
    uint8_t first_command[PAT__MAX_GROUP]; /* For each read. */
    size_t reads, standings;
} group_plan;

static void plan_group(pat__command *const *commands, size_t count, group_plan *plan) {
    pat__classify_items(commands, count, plan->read_of);
    plan->reads = plan->standings = 0;
    for (size_t i = 0; i < count; i++)
        if (plan->read_of[i] == plan->reads) {
            plan->first_command[plan->reads++] = (uint8_t)i;
            plan->standings += wants_standing(commands[i]);
        }
}

static bool split_group(pat__command *const *commands, size_t count, redisReply **reply,
                        redisReply **answers) {
    redisReply *const *const replies = (*reply)->element;
    const redisReply *const scores = replies[(*reply)->elements - 1];
    group_plan plan;
    int64_t size;
    plan_group(commands, count, &plan);
    if (!read_count(replies[0], &size) ||
        (plan.standings > 0 && !pat__reply_has(scores, plan.standings)))
        return false;
    for (size_t i = 0, next_score = 0; i < count; i++) {
        const size_t first = plan.first_command[plan.read_of[i]];
        redisReply *const own = replies[1 + plan.read_of[i]];
        if (first < i) {
            answers[i] = answers[first] ? pat__reply_copy(answers[first]) : NULL;
        } else if (wants_standing(commands[i])) {
            if (!new_standing(scores->element[next_score++], own, size, &answers[i]))
                return false;
        } else if (pat__reply_is_array(own)) {
            answers[i] = new_page(own, size, item_number(commands[i], OFFSET));
        } else {
            return false;
        }
    }
    return true;
}

static const pat__call_form *rewrite_group(pat__op *call, pat__command *const *commands,
                                           size_t *count) {
    static const pat__call_form form = {.split = split_group, .transaction = true};
    const bool lowest_wins = pat__equal(pat__shared_arg(commands[0], 0), PAT__LIT("low"));
    const pat_str key = pat__command_key(commands[0]);
    group_plan plan;
    plan_group(commands, *count, &plan);
    send_on_key(call, "ZCARD", key);
    for (size_t i = 0; i < plan.reads; i++) {
        const pat__command *const read = commands[plan.first_command[i]];
        if (wants_standing(read)) {
            send_on_key(call, lowest_wins ? "ZRANK" : "ZREVRANK", key);
            PAT__ARG(call, pat__item_arg(read, MEMBER_OR_COUNT));
        } else {
            send_range(call, key, lowest_wins, item_number(read, OFFSET),
                       item_number(read, MEMBER_OR_COUNT));
        }
    }
    if (plan.standings > 0)
        send_on_key(call, "ZMSCORE", key);
    for (size_t i = 0; i < plan.reads; i++) {
        const pat__command *const read = commands[plan.first_command[i]];
        if (wants_standing(read))
            PAT__ARG(call, pat__item_arg(read, MEMBER_OR_COUNT));
    }
    return &form;
}

void pat__board_grouped_read(pat__op *op, const pat__board_view *view, pat_str offset,
                             pat_str member_or_count) {
    pat__board_call(op, &bare_read_lua, view);
    pat__set_rewrite(op, rewrite_group);
    pat__item(op);
    PAT__ARG(op, offset);
    PAT__ARG(op, member_or_count);
}

/* A pat__page_op has one command for each of its boards. */
static const pat_leaderboard *board_of(const pat__command *command) {
    const pat__page_op *const self = (const pat__page_op *)command->op;
    return self->boards.views[command - command->op->commands].board;
}

static const pat__page_query *query_of(const pat__command *command) {
    return &((const pat__page_op *)command->op)->query;
}

/* The replies are the range, and then the size of each of the board's keys, which are checked as in
 * includes/size.lua. */
static bool split_top(pat__command *const *commands, size_t count, redisReply **reply,
                      redisReply **answers) {
    const pat_leaderboard *const board = board_of(commands[0]);
    redisReply *const *const replies = (*reply)->element;
    int64_t size, stamps = 0, levels = 0;
    (void)count;
    if (!pat__reply_is_array(replies[0]) || !read_count(replies[1], &size) ||
        (pat__board_is_stamped(board) && !read_count(replies[2], &stamps)) ||
        (board->ranking == PAT_RANK_DENSE && !read_count(replies[(*reply)->elements - 1], &levels)))
        return false;
    if (size > 0 && ((pat__board_is_stamped(board) && stamps != size) ||
                     (board->ranking == PAT_RANK_DENSE && levels == 0)))
        answers[0] = pat__reply_new_error(PAT__LIT("BADDATA the board and its index disagree"));
    else
        answers[0] = new_page(replies[0], size, query_of(commands[0])->offset);
    return true;
}

const pat__call_form *pat__rewrite_top(pat__op *call, pat__command *const *commands,
                                       size_t *count) {
    static const pat__call_form form = {.split = split_top, .transaction = true};
    const pat__command *const command = commands[0];
    const pat_leaderboard *const board = board_of(command);
    const pat__page_query *const query = query_of(command);
    /* Past the top, a shared rank takes a command that depends on the first row's score. */
    if (board->half_life_ms > 0 || query->max_rows == 0 ||
        (board->ranking != PAT_RANK_ORDINAL && query->offset > 0))
        return NULL;
    *count = 1;
    const pat_str key = pat__command_key(command);
    send_range(call, key, board->lowest_wins, query->offset, (int64_t)query->max_rows);
    send_on_key(call, "ZCARD", key);
    if (pat__board_is_stamped(board))
        send_on_key(call, "HLEN", pat__shared_key(command, 1));
    if (board->ranking == PAT_RANK_DENSE)
        send_on_key(call, "ZCARD", pat__shared_key(command, command->shared.keys - 1));
    return &form;
}
