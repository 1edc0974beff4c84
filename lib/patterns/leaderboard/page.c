/* Turning the boards' replies into a page.
 *
 * Boards may share their members' data, so on a cluster it is in another slot and takes a second
 * round trip. Elsewhere the script reads it. */
#include "patterns/leaderboard/page.h"

#include "core/number.h"
#include "patterns/leaderboard/native_reads.h"

typedef struct pat__page_row {
    pat_entry entry; /* Its strings point into the replies. */
    pat_str stamp;
    size_t index; /* Among the rows of its board's reply. */
} page_row;

typedef struct pat__board_reply {
    redisReply *reply;        /* Owned. */
    redisReply *const *ranks; /* One for each row, or NULL if the rows are consecutive. */
    redisReply *const *data;  /* One for each row, or NULL. */
    int64_t position, rank;   /* Of the first row. */
    size_t count, taken;      /* Rows in the reply, and those of them that are in the page. */
    page_row next;            /* The first row not taken, if there is one. */
} board_reply;

void pat_page_clear(pat_page *page) {
    if (page) {
        pat__free_const(page->entries);
        *page = (pat_page){0};
    }
}

void pat__page_clear(void *page) {
    pat_page_clear(page);
}

void pat__page_end(pat__op *op) {
    const pat__page_op *const self = (pat__page_op *)op;
    for (size_t i = 0; self->per_board && i < self->boards.count; i++)
        pat__reply_free(self->per_board[i].reply);
    pat__boards_release(&self->boards);
}

static bool read_data(const board_reply *from, page_row *row) {
    return !from->data || pat__reply_is_nil(from->data[row->index]) ||
           pat__reply_text(from->data[row->index], &row->entry.data);
}

static void copy_out(pat__page_op *self) {
    pat_page *const page = self->op.out;
    size_t bytes = self->row_count * sizeof(pat_entry);
    for (page_row *row = self->rows; row < self->rows + self->row_count; row++) {
        if (!read_data(&self->per_board[row->entry.board], row)) {
            pat__op_unexpected(&self->op);
            return;
        }
        bytes += row->entry.member.len + row->entry.data.len + 2;
    }
    pat_entry *const entries = pat__op_alloc_result(&self->op, bytes);
    if (!entries)
        return;
    page->entries = entries;
    page->count = self->row_count;
    char *text = (char *)(entries + page->count);
    for (size_t i = 0; i < page->count; i++) {
        entries[i] = self->rows[i].entry;
        entries[i].member = pat__copy_and_advance(&text, entries[i].member);
        if (entries[i].data.ptr)
            entries[i].data = pat__copy_and_advance(&text, entries[i].data);
    }
}

static bool lacks_data(const pat__page_op *self, size_t board) {
    const board_reply *const from = &self->per_board[board];
    return self->boards.views[board].board->data_key.ptr && from->taken > 0 && !from->data;
}

static void on_data(pat__op *op, const pat__replies *replies) {
    pat__page_op *const self = (pat__page_op *)op;
    for (size_t board = 0, at = 0; board < self->boards.count; board++) {
        if (!lacks_data(self, board))
            continue;
        const redisReply *const data = replies->at[at++];
        if (!pat__reply_has(data, self->per_board[board].taken)) {
            pat__op_unexpected(op);
            return;
        }
        self->per_board[board].data = data->element;
    }
    copy_out(self);
}

static void send_data_reads(pat__page_op *self) {
    pat__op *const op = &self->op;
    op->step = on_data;
    for (size_t board = 0; board < self->boards.count; board++) {
        if (!lacks_data(self, board))
            continue;
        pat__send(op, PAT_READS, "HMGET");
        PAT__KEY(op, self->boards.views[board].board->data_key);
        for (size_t i = 0; i < self->row_count; i++)
            if (self->rows[i].entry.board == board)
                PAT__ARG(op, self->rows[i].entry.member);
    }
}

/* The rank of the row at a position from 0, which follows a row of previous_rank. */
static int64_t next_rank(pat_ranking ranking, int64_t position, int64_t previous_rank, bool tied) {
    if (ranking != PAT_RANK_ORDINAL && tied)
        return previous_rank;
    return ranking == PAT_RANK_DENSE ? previous_rank + 1 : position + 1;
}

static bool read_element(const pat_leaderboard *board, const redisReply *reply, page_row *row) {
    const size_t stamp_size = pat__board_is_stamped(board) ? PAT__STAMP_SIZE : 0;
    pat_str element;
    if (!pat__reply_text(reply, &element) || element.len < stamp_size)
        return false;
    row->stamp = (pat_str){element.ptr, stamp_size};
    row->entry.member = pat__skip(element, stamp_size);
    return true;
}

/* Replaces from->next, which holds the row before, with the first row that is not taken. */
static bool read_next_row(const pat_leaderboard *board, board_reply *from) {
    if (from->taken == from->count)
        return true;
    pat_entry *const entry = &from->next.entry;
    const size_t index = from->next.index = from->taken;
    const redisReply *const score = from->reply->element[2 * index + 1];
    const double previous_score = entry->score;
    bool tied = index > 0 && pat__reply_is_nil(score);
    if (!read_element(board, from->reply->element[2 * index], &from->next) ||
        !(tied || pat__reply_double(score, &entry->score)))
        return false;
    if (from->ranks)
        return pat__reply_int(from->ranks[index], &entry->rank) && entry->rank > 0;
    /* Decayed scores are rounded, so two that differ may arrive equal. */
    tied |= board->half_life_ms == 0 && entry->score == previous_score;
    entry->rank =
        index == 0 ? from->rank
                   : next_rank(board->ranking, from->position + (int64_t)index, entry->rank, tied);
    return entry->rank > 0;
}

static bool is_better(const pat_leaderboard *board, const page_row *a, const page_row *b) {
    if (a->entry.score != b->entry.score)
        return (a->entry.score < b->entry.score) == board->lowest_wins;
    return pat__equal(a->stamp, b->stamp)
               ? pat__board_precedes(board, a->entry.member, b->entry.member)
               : pat__board_precedes(board, a->stamp, b->stamp);
}

/* Each reply is in order, so the best row left is the next of one of them. */
static bool merge_replies(pat__page_op *self) {
    const pat__board_view *const views = self->boards.views;
    for (size_t i = 0; i < self->row_count; i++) {
        board_reply *best = NULL;
        for (board_reply *from = self->per_board; from < self->per_board + self->boards.count;
             from++)
            if (from->taken < from->count &&
                (!best || is_better(views->board, &from->next, &best->next)))
                best = from;
        if (!best)
            return false;
        self->rows[i] = best->next;
        best->taken++;
        if (!read_next_row(views[best->next.entry.board].board, best))
            return false;
    }
    return true;
}

static void rank_among_themselves(pat__page_op *self) {
    const bool merged = self->query.type == PAT__PAGE_MERGED;
    int64_t rank = 0;
    for (size_t i = 0; i < self->row_count; i++) {
        pat_entry *const entry = &self->rows[i].entry;
        const pat_entry *const above = i > 0 ? &self->rows[i - 1].entry : NULL;
        const bool tied =
            above && (merged ? entry->score == above->score : entry->rank == above->rank);
        rank = next_rank(self->boards.views->board->ranking, (int64_t)i, rank, tied);
        *(merged ? &entry->rank : &entry->rank_among) = rank;
    }
}

static bool script_reads_data(const pat__page_op *self, const pat_leaderboard *board) {
    return board->data_key.ptr && !self->separate_data;
}

static bool read_reply(pat__page_op *self, size_t index) {
    const pat_leaderboard *const board = self->boards.views[index].board;
    board_reply *const from = &self->per_board[index];
    pat_page *const page = self->op.out;
    if (!pat__reply_is_array(from->reply) || from->reply->elements < PAT__TRAILER_LENGTH)
        return false;
    redisReply *const *const cells = from->reply->element;
    const size_t length = from->reply->elements - PAT__TRAILER_LENGTH;
    int64_t trailer[PAT__TRAILER_LENGTH];
    for (size_t i = 0; i < PAT__TRAILER_LENGTH; i++)
        if (!pat__reply_int(cells[length + i], &trailer[i]) || trailer[i] < 0 ||
            trailer[i] > PAT__MAX_EXACT)
            return false;
    page->total += trailer[PAT__TRAILER_SIZE];
    page->matching = trailer[PAT__TRAILER_MATCHING];
    from->position = trailer[PAT__TRAILER_POSITION];
    from->rank = trailer[PAT__TRAILER_RANK];

    const bool has_ranks = self->query.type == PAT__PAGE_FRIENDS;
    const bool has_data = script_reads_data(self, board);
    const size_t cells_per_row = (size_t)2 + has_ranks + has_data;
    from->count = length / cells_per_row;
    from->ranks = has_ranks ? cells + 2 * from->count : NULL;
    from->data = has_data ? cells + length - from->count : NULL;
    return length % cells_per_row == 0 && read_next_row(board, from);
}

static pat__step_fn send_query;

/* Returns whether there was an error. Only a call that names the data's key can get one here. */
static bool handle_errors(pat__page_op *self, const pat__replies *replies) {
    for (size_t i = 0; i < replies->count; i++) {
        pat_error error;
        if (!pat__reply_is_error(replies->at[i]))
            continue;
        if (!self->separate_data && pat__reply_has_code(replies->at[i], "CROSSSLOT")) {
            /* The client had not yet connected, so it did not know that this is a cluster. */
            self->separate_data = true;
            send_query(&self->op, NULL);
        } else {
            pat__describe_script_error(
                replies->at[i],
                &PAT__BOARD_VARIANT(*self->query.script, self->boards.views[i].board), &error);
            pat__op_fail_as(&self->op, &error);
        }
        return true;
    }
    return false;
}

static void on_rows(pat__op *op, const pat__replies *replies) {
    pat__page_op *const self = (pat__page_op *)op;
    if (handle_errors(self, replies))
        return;
    self->per_board = pat__op_alloc(op, replies->count * sizeof *self->per_board);
    if (!self->per_board)
        return;
    for (size_t i = 0; i < replies->count; i++) {
        self->per_board[i] = (board_reply){.reply = replies->at[i], .next.entry.board = i};
        replies->at[i] = NULL;
    }
    size_t available = 0;
    for (size_t i = 0; i < replies->count; i++) {
        if (!read_reply(self, i)) {
            pat__op_unexpected(op);
            return;
        }
        available += self->per_board[i].count;
    }
    self->row_count = pat__min_size(available, self->query.max_rows);
    self->rows = pat__op_alloc(op, self->row_count * sizeof *self->rows);
    if (!self->rows || !(merge_replies(self) || pat__op_unexpected(op)))
        return;
    if (self->query.type != PAT__PAGE_RANGE)
        rank_among_themselves(self);
    send_data_reads(self);
    if (pat__op_ok(op) && op->command_count == 0)
        copy_out(self);
}

static void send_query(pat__op *op, const pat__replies *none) {
    pat__page_op *const self = (pat__page_op *)op;
    (void)none;
    self->separate_data |= op->needs_one_slot;
    op->step = on_rows;
    for (size_t i = 0; i < self->boards.count; i++) {
        const pat__board_view *const view = &self->boards.views[i];
        pat__call(op, &PAT__BOARD_VARIANT(*self->query.script, view->board));
        pat__board_keys(op, view, PAT__LIT(""));
        if (script_reads_data(self, view->board)) {
            PAT__KEY(op, view->board->data_key);
            pat__tolerate_error(op);
        } else {
            pat__set_rewrite(op, self->query.rewrite);
        }
        pat__merge_equal(op);
        pat__board_args(op, view);
        for (size_t arg = 0; arg < self->query.arg_count; arg++)
            PAT__ARG(op, self->query.args[arg]);
    }
}

void pat__page_send_grouped(pat__page_op *self, pat__page_query query) {
    self->query = query;
    self->op.step = on_rows;
    pat__board_grouped_read(&self->op, self->boards.views, query.args[0], query.args[1]);
}

static bool any_has_data(const pat__board_views *boards) {
    for (size_t i = 0; i < boards->count; i++)
        if (boards->views[i].board->data_key.ptr)
            return true;
    return false;
}

void pat__page_send(pat__page_op *self, pat__page_query query) {
    self->query = query;
    if (!any_has_data(&self->boards)) {
        send_query(&self->op, NULL);
        return;
    }
    /* The call depends on the topology, which only a step knows. */
    const size_t count = query.arg_count;
    pat_str *const args =
        pat__op_alloc(&self->op, count * (sizeof *args + 1) + pat__total_length(query.args, count));
    if (!args)
        return;
    char *text = (char *)(args + count);
    for (size_t i = 0; i < count; i++)
        args[i] = pat__copy_and_advance(&text, query.args[i]);
    self->query.args = args;
    self->op.step = send_query;
}
