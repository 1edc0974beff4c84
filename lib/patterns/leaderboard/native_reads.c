#include "patterns/leaderboard/native_reads.h"

#include "core/number.h"
#include "core/rewrite.h"
#include "core/wire.h"
#include "patterns/leaderboard/bare_read.lua.h"
#include "patterns/leaderboard/page.h"

#include <stdlib.h>

/* A connection tries each form before it relies on it, so each set of commands needs a form of its
 * own. This makes two: the commands differ with lowest_wins, which is the index. */
#define FORMS_BY_ORDER(split_fn)                      \
    {                                                 \
        {.split = (split_fn), .transaction = true}, { \
            .split = (split_fn), .transaction = true  \
        }                                             \
    }

static void send_on_key(pat__op *call, const char *name, pat_str key) {
    pat__send(call, PAT_READS, name);
    PAT__KEY(call, key);
}

static void send_position(pat__op *call, pat_str key, bool lowest_wins, pat_str member) {
    send_on_key(call, lowest_wins ? "ZRANK" : "ZREVRANK", key);
    PAT__ARG(call, member);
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

static redisReply *take_element(const redisReply *array, size_t index) {
    redisReply *const element = array->element[index];
    array->element[index] = NULL;
    return element;
}

/* Fills in the trailer of a page (includes/page.lua) whose first row is not tied with one above it.
 * Returns page, or frees it and returns NULL if memory ran out for any of its elements. */
static redisReply *finish_page(redisReply *page, int64_t size, int64_t position) {
    redisReply **const trailer = page->element + page->elements - PAT__TRAILER_LENGTH;
    trailer[PAT__TRAILER_SIZE] = pat__reply_new_int(size);
    trailer[PAT__TRAILER_MATCHING] = pat__reply_new_int(0);
    trailer[PAT__TRAILER_POSITION] = pat__reply_new_int(position);
    trailer[PAT__TRAILER_RANK] = pat__reply_new_int(position + 1);
    for (size_t i = 0; i < page->elements; i++)
        if (!page->element[i]) {
            pat__reply_free(page);
            return NULL;
        }
    return page;
}

/* Makes a page of the elements of range, which it takes. Returns NULL if memory is out. */
static redisReply *new_page(const redisReply *range, int64_t size, int64_t position) {
    redisReply *const page = pat__reply_new_empty_array(range->elements + PAT__TRAILER_LENGTH);
    if (!page)
        return NULL;
    for (size_t i = 0; i < range->elements; i++)
        page->element[i] = take_element(range, i);
    return finish_page(page, size, position);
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
        const redisReply *const own = replies[1 + plan.read_of[i]];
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
    static const pat__call_form standings[] = FORMS_BY_ORDER(split_group),
                                pages[] = FORMS_BY_ORDER(split_group),
                                both[] = FORMS_BY_ORDER(split_group);
    const bool lowest_wins = pat__equal(pat__shared_arg(commands[0], 0), PAT__LIT("low"));
    const pat_str key = pat__command_key(commands[0]);
    group_plan plan;
    plan_group(commands, *count, &plan);
    send_on_key(call, "ZCARD", key);
    for (size_t i = 0; i < plan.reads; i++) {
        const pat__command *const read = commands[plan.first_command[i]];
        if (wants_standing(read)) {
            send_position(call, key, lowest_wins, pat__item_arg(read, MEMBER_OR_COUNT));
        } else {
            send_range(call, key, lowest_wins, item_number(read, OFFSET),
                       item_number(read, MEMBER_OR_COUNT));
        }
    }
    if (plan.standings == 0)
        return &pages[lowest_wins];
    send_on_key(call, "ZMSCORE", key);
    for (size_t i = 0; i < plan.reads; i++) {
        const pat__command *const read = commands[plan.first_command[i]];
        if (wants_standing(read))
            PAT__ARG(call, pat__item_arg(read, MEMBER_OR_COUNT));
    }
    return plan.standings == plan.reads ? &standings[lowest_wins] : &both[lowest_wins];
}

void pat__board_grouped_read(pat__op *op, const pat__board_view *view, pat_str offset,
                             pat_str member_or_count) {
    pat__board_call(op, &bare_read_lua, view);
    pat__set_rewrite(op, rewrite_group);
    pat__item(op);
    PAT__ARG(op, offset);
    PAT__ARG(op, member_or_count);
}

/* A pat__page_op has one command for each of its boards. Not for split functions: an operation that
 * has timed out has released its boards. */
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
    const pat__page_query *const query = query_of(commands[0]);
    redisReply *const *const replies = (*reply)->element;
    const pat_str order = pat__shared_arg(commands[0], 0);
    const bool stamped = memchr(order.ptr, '-', order.len) != NULL;
    bool intact = true;
    int64_t size, index_size;
    (void)count;
    if (!pat__reply_is_array(replies[0]) || !read_count(replies[1], &size))
        return false;
    for (size_t i = 2; i < (*reply)->elements; i++) {
        if (!read_count(replies[i], &index_size))
            return false;
        intact &= size == 0 || (stamped && i == 2 ? index_size == size : index_size > 0);
    }
    answers[0] = intact
                     ? new_page(replies[0], size, query->offset)
                     : pat__reply_new_error(PAT__LIT("BADDATA the board and its index disagree"));
    return true;
}

const pat__call_form *pat__rewrite_top(pat__op *call, pat__command *const *commands,
                                       size_t *count) {
    static const pat__call_form forms[][2] = {FORMS_BY_ORDER(split_top), FORMS_BY_ORDER(split_top)};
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
    return &forms[pat__board_is_stamped(board)][board->lowest_wins];
}

enum { MAX_NATIVE_FRIENDS = 256 };

/* The members of a call of friends.lua on a bare board, encoded: its arguments after the first. */
static pat_str encoded_friends(const pat__command *command) {
    pat_str args = pat__encoded_args(command, &command->shared);
    pat__take_word(&args);
    return args;
}

typedef struct {
    pat_str member;
    int64_t position;
    size_t index; /* Among the members of the call. */
} friend_row;

static int compare_positions(const void *left, const void *right) {
    const friend_row *const a = left, *const b = right;
    return (a->position > b->position) - (a->position < b->position);
}

/* Sorts rows, drops the repeated ones and returns how many are left. */
static size_t sort_distinct(friend_row *rows, size_t count) {
    size_t distinct = 0;
    qsort(rows, count, sizeof *rows, compare_positions);
    for (size_t i = 0; i < count; i++)
        if (distinct == 0 || rows[i].position != rows[distinct - 1].position)
            rows[distinct++] = rows[i];
    return distinct;
}

/* The replies are the board's size, all the scores, and each member's position. */
static bool split_friends(pat__command *const *commands, size_t count, redisReply **reply,
                          redisReply **answers) {
    const size_t members = query_of(commands[0])->arg_count;
    const redisReply *const scores = (*reply)->element[1];
    redisReply *const *const positions = (*reply)->element + 2;
    pat_str encoded = encoded_friends(commands[0]);
    friend_row rows[MAX_NATIVE_FRIENDS];
    size_t found = 0;
    int64_t size;
    (void)count;
    if (!read_count((*reply)->element[0], &size) || !pat__reply_has(scores, members))
        return false;
    for (size_t i = 0; i < members; i++) {
        rows[found] = (friend_row){.member = pat__take_word(&encoded), .index = i};
        if (!pat__reply_is_nil(positions[i]) && !read_count(positions[i], &rows[found++].position))
            return false;
    }
    found = sort_distinct(rows, found);
    redisReply *const page = pat__reply_new_empty_array(3 * found + PAT__TRAILER_LENGTH);
    for (size_t i = 0; page && i < found; i++) {
        page->element[2 * i] = pat__reply_new_text(rows[i].member);
        page->element[2 * i + 1] = take_element(scores, rows[i].index);
        page->element[2 * found + i] = pat__reply_new_int(rows[i].position + 1);
    }
    answers[0] = page ? finish_page(page, size, 0) : NULL;
    return true;
}

const pat__call_form *pat__rewrite_friends(pat__op *call, pat__command *const *commands,
                                           size_t *count) {
    static const pat__call_form forms[] = FORMS_BY_ORDER(split_friends);
    const pat_leaderboard *const board = board_of(commands[0]);
    const size_t members = query_of(commands[0])->arg_count;
    if (!pat__board_is_bare_ordinal(board) || members == 0 || members > MAX_NATIVE_FRIENDS)
        return NULL;
    *count = 1;
    const pat_str key = pat__command_key(commands[0]);
    send_on_key(call, "ZCARD", key);
    send_on_key(call, "ZMSCORE", key);
    for (pat_str rest = encoded_friends(commands[0]); rest.len > 0;) {
        const pat_str member = pat__take_word(&rest);
        PAT__ARG(call, member);
    }
    for (pat_str rest = encoded_friends(commands[0]); rest.len > 0;)
        send_position(call, key, board->lowest_wins, pat__take_word(&rest));
    return &forms[board->lowest_wins];
}
