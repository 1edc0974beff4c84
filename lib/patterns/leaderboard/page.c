/* Turning what the boards answer into a page.
 *
 * The members' data may be shared, so on a cluster it lives in another slot and takes a second
 * round trip. Elsewhere the script reads it. */
#include "patterns/leaderboard/page.h"

#include "core/number.h"

enum { MEMBER, SCORE, RANK, STAMP, ROW_SIZE };

typedef struct pat__board_reply {
    redisReply *reply;
    const redisReply *rows, *data;
    size_t count, taken;
} board_reply;

typedef struct pat__page_row {
    pat_entry entry; /* Its strings are the replies'. */
    pat_str stamp;
    size_t row;
} page_row;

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
    if (!from->data)
        return true;
    if (from->data->elements < from->taken)
        return false;
    const redisReply *const data = from->data->element[row->row];
    return pat__reply_is_nil(data) || pat__reply_text(data, &row->entry.data);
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

static void add_data(pat__op *op, const pat__replies *replies) {
    pat__page_op *const self = (pat__page_op *)op;
    for (size_t board = 0, at = 0; board < self->boards.count; board++) {
        if (!lacks_data(self, board))
            continue;
        self->per_board[board].data = replies->at[at++];
        if (!pat__reply_is_array(self->per_board[board].data)) {
            pat__op_unexpected(op);
            return;
        }
    }
    copy_out(self);
}

static void send_data_reads(pat__page_op *self) {
    pat__op *const op = &self->op;
    op->step = add_data;
    for (size_t board = 0; board < self->boards.count; board++) {
        if (!lacks_data(self, board))
            continue;
        pat__send(op, PAT_READS, "HMGET");
        PAT__KEY(op, self->boards.views[board].board->data_key);
        for (size_t i = 0; i < self->per_board[board].taken; i++)
            PAT__ARG(op, pat__string_at(self->per_board[board].rows, i * ROW_SIZE + MEMBER));
    }
}

static bool read_next_row(const board_reply *from, size_t board, page_row *row) {
    redisReply *const *const cells = from->rows->element + from->taken * ROW_SIZE;
    *row = (page_row){.entry.board = board, .row = from->taken};
    return pat__reply_text(cells[MEMBER], &row->entry.member) &&
           pat__reply_double(cells[SCORE], &row->entry.score) &&
           pat__reply_int(cells[RANK], &row->entry.rank) && row->entry.rank > 0 &&
           pat__reply_text(cells[STAMP], &row->stamp);
}

static bool is_better(const pat_leaderboard *board, const page_row *a, const page_row *b) {
    if (a->entry.score != b->entry.score)
        return (a->entry.score < b->entry.score) == board->lowest_wins;
    return pat__equal(a->stamp, b->stamp)
               ? pat__board_precedes(board, a->entry.member, b->entry.member)
               : pat__board_precedes(board, a->stamp, b->stamp);
}

/* Each sheet is in order, so the best row left is at the head of one. */
static bool merge_replies(pat__page_op *self) {
    for (page_row *best = self->rows; best < self->rows + self->row_count; best++) {
        bool found = false;
        for (size_t board = 0; board < self->boards.count; board++) {
            const board_reply *const from = &self->per_board[board];
            page_row head;
            if (from->taken == from->count)
                continue;
            if (!read_next_row(from, board, &head))
                return false;
            if (!found || is_better(self->boards.views->board, &head, best))
                *best = head;
            found = true;
        }
        self->per_board[best->entry.board].taken++;
    }
    return true;
}

/* Ranks the rows among themselves. */
static void number_rows(pat__page_op *self) {
    const pat_ranking ranking = self->boards.views->board->ranking;
    int64_t rank = 0;
    for (size_t i = 0; i < self->row_count; i++) {
        pat_entry *const entry = &self->rows[i].entry;
        const pat_entry *const above = &self->rows[i - (i > 0)].entry;
        const bool tied =
            i > 0 && ranking != PAT_RANK_ORDINAL &&
            (self->query.merged ? entry->score == above->score : entry->rank == above->rank);
        if (!tied)
            rank = ranking == PAT_RANK_DENSE ? rank + 1 : (int64_t)i + 1;
        *(self->query.merged ? &entry->rank : &entry->rank_among) = rank;
    }
}

static bool read_reply(board_reply *into, pat_page *page) {
    int64_t total;
    if (!pat__reply_unpack(into->reply, "nna", &total, &page->matching, &into->rows) &&
        !pat__reply_unpack(into->reply, "nnaa", &total, &page->matching, &into->rows, &into->data))
        return false;
    page->total += total;
    into->count = into->rows->elements / ROW_SIZE;
    return into->rows->elements % ROW_SIZE == 0;
}

static pat__step_fn send_query;

/* A client that had not yet connected did not know that this is a cluster. */
static bool handle_errors(pat__page_op *self, const pat__replies *replies) {
    for (size_t i = 0; i < replies->count; i++) {
        pat_error error;
        if (!pat__reply_is_error(replies->at[i]))
            continue;
        if (!self->separate_data && pat__reply_has_code(replies->at[i], "CROSSSLOT")) {
            self->separate_data = true;
            send_query(&self->op, NULL);
        } else {
            pat__describe_server_error(replies->at[i], &error);
            pat__op_fail_as(&self->op, &error);
        }
        return true;
    }
    return false;
}

static void read_replies(pat__op *op, const pat__replies *replies) {
    pat__page_op *const self = (pat__page_op *)op;
    size_t rows = 0;
    if (handle_errors(self, replies))
        return;
    board_reply *const per_board = pat__op_alloc(op, replies->count * sizeof *per_board);
    if (!per_board)
        return;
    for (size_t i = 0; i < replies->count; i++) {
        per_board[i] = (board_reply){.reply = replies->at[i]};
        replies->at[i] = NULL;
    }
    self->per_board = per_board;
    for (size_t i = 0; i < replies->count; i++) {
        if (!read_reply(&per_board[i], op->out)) {
            pat__op_unexpected(op);
            return;
        }
        rows += per_board[i].count;
    }
    self->row_count = pat__min_size(rows, self->query.max_rows);
    self->rows = pat__op_alloc(op, self->row_count * sizeof *self->rows);
    if (!self->rows || !(merge_replies(self) || pat__op_unexpected(op)))
        return;
    if (self->query.merged || self->query.ranks_among)
        number_rows(self);
    send_data_reads(self);
    if (pat__op_ok(op) && op->command_count == 0)
        copy_out(self);
}

static void send_query(pat__op *op, const pat__replies *none) {
    pat__page_op *const self = (pat__page_op *)op;
    (void)none;
    self->separate_data |= op->topology == PAT__CLUSTER;
    op->step = read_replies;
    for (size_t i = 0; i < self->boards.count; i++) {
        const pat__board_view *const view = &self->boards.views[i];
        pat__call(op, self->query.script);
        pat__board_keys(op, view, PAT__LIT(""));
        if (view->board->data_key.ptr && !self->separate_data) {
            PAT__KEY(op, view->board->data_key);
            pat__tolerate_error(op);
        }
        pat__board_args(op, view);
        for (size_t arg = 0; arg < self->query.arg_count; arg++)
            PAT__ARG(op, self->query.args[arg]);
    }
}

void pat__page_send(pat__page_op *self, pat__page_query query) {
    const size_t count = query.arg_count;
    pat_str *const args =
        pat__op_alloc(&self->op, count * (sizeof *args + 1) + pat__total_length(query.args, count));
    if (!args)
        return;
    char *text = (char *)(args + count);
    for (size_t i = 0; i < count; i++)
        args[i] = pat__copy_and_advance(&text, query.args[i]);
    self->query = query;
    self->query.args = args;
    self->op.step = send_query; /* Only a step knows the topology. */
}
