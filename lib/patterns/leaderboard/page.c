/* Turning what the boards answer into a page.
 *
 * The members' data may be shared, so on a cluster it lives in another slot and takes a second
 * round trip. Elsewhere the script reads it. */
#include "patterns/leaderboard/page.h"

#include "core/number.h"

enum { MEMBER, SCORE, RANK, STAMP, ROW_SIZE };

typedef struct pat__sheet {
    redisReply *reply;
    const redisReply *rows, *data;
    size_t count, taken;
} sheet;

typedef struct pat__pick {
    pat_entry entry; /* Its strings are the replies'. */
    pat_str stamp;
    size_t row;
} pick;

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
    for (size_t i = 0; self->sheets && i < self->boards.count; i++)
        pat__reply_free(self->sheets[i].reply);
    pat__boards_release(&self->boards);
}

static bool read_data(const sheet *from, pick *row) {
    if (!from->data)
        return true;
    if (from->data->elements < from->taken)
        return false;
    const redisReply *const data = from->data->element[row->row];
    return pat__reply_is_nil(data) || pat__reply_text(data, &row->entry.data);
}

static void copy_out(pat__page_op *self) {
    pat_page *const page = self->op.out;
    size_t bytes = self->pick_count * sizeof(pat_entry);
    for (pick *row = self->picks; row < self->picks + self->pick_count; row++) {
        if (!read_data(&self->sheets[row->entry.board], row)) {
            pat__op_unexpected(&self->op);
            return;
        }
        bytes += row->entry.member.len + row->entry.data.len + 2;
    }
    pat_entry *const entries = pat__op_alloc_result(&self->op, bytes);
    if (!entries)
        return;
    page->entries = entries;
    page->count = self->pick_count;
    char *text = (char *)(entries + page->count);
    for (size_t i = 0; i < page->count; i++) {
        entries[i] = self->picks[i].entry;
        entries[i].member = pat__copy_and_advance(&text, entries[i].member);
        if (entries[i].data.ptr)
            entries[i].data = pat__copy_and_advance(&text, entries[i].data);
    }
}

static bool lacks_data(const pat__page_op *self, size_t board) {
    const sheet *const from = &self->sheets[board];
    return self->boards.views[board].board->data_key.ptr && from->taken > 0 && !from->data;
}

static void add_data(pat__op *op, const pat__replies *replies) {
    pat__page_op *const self = (pat__page_op *)op;
    for (size_t board = 0, at = 0; board < self->boards.count; board++) {
        if (!lacks_data(self, board))
            continue;
        self->sheets[board].data = replies->at[at++];
        if (!pat__reply_is_array(self->sheets[board].data)) {
            pat__op_unexpected(op);
            return;
        }
    }
    copy_out(self);
}

static void ask_for_data(pat__page_op *self) {
    pat__op *const op = &self->op;
    op->step = add_data;
    for (size_t board = 0; board < self->boards.count; board++) {
        if (!lacks_data(self, board))
            continue;
        pat__send(op, PAT_READS, "HMGET");
        PAT__KEY(op, self->boards.views[board].board->data_key);
        for (size_t i = 0; i < self->sheets[board].taken; i++)
            PAT__ARG(op, pat__string_at(self->sheets[board].rows, i * ROW_SIZE + MEMBER));
    }
}

static bool read_next_row(const sheet *from, size_t board, pick *row) {
    redisReply *const *const cells = from->rows->element + from->taken * ROW_SIZE;
    *row = (pick){.entry.board = board, .row = from->taken};
    return pat__reply_text(cells[MEMBER], &row->entry.member) &&
           pat__reply_double(cells[SCORE], &row->entry.score) &&
           pat__reply_int(cells[RANK], &row->entry.rank) && row->entry.rank > 0 &&
           pat__reply_text(cells[STAMP], &row->stamp);
}

static bool is_better(const pat_leaderboard *board, const pick *a, const pick *b) {
    if (a->entry.score != b->entry.score)
        return (a->entry.score < b->entry.score) == board->lowest_wins;
    return pat__equal(a->stamp, b->stamp)
               ? pat__board_precedes(board, a->entry.member, b->entry.member)
               : pat__board_precedes(board, a->stamp, b->stamp);
}

/* Each sheet is in order, so the best row left is at the head of one. */
static bool merge_sheets(pat__page_op *self) {
    for (pick *best = self->picks; best < self->picks + self->pick_count; best++) {
        bool found = false;
        for (size_t board = 0; board < self->boards.count; board++) {
            const sheet *const from = &self->sheets[board];
            pick head;
            if (from->taken == from->count)
                continue;
            if (!read_next_row(from, board, &head))
                return false;
            if (!found || is_better(self->boards.views->board, &head, best))
                *best = head;
            found = true;
        }
        self->sheets[best->entry.board].taken++;
    }
    return true;
}

/* Ranks the rows among themselves. */
static void number_rows(pat__page_op *self) {
    const pat_ranking ranking = self->boards.views->board->ranking;
    int64_t rank = 0;
    for (size_t i = 0; i < self->pick_count; i++) {
        pat_entry *const entry = &self->picks[i].entry;
        const pat_entry *const above = &self->picks[i - (i > 0)].entry;
        const bool tied =
            i > 0 && ranking != PAT_RANK_ORDINAL &&
            (self->query.merged ? entry->score == above->score : entry->rank == above->rank);
        if (!tied)
            rank = ranking == PAT_RANK_DENSE ? rank + 1 : (int64_t)i + 1;
        *(self->query.merged ? &entry->rank : &entry->rank_among) = rank;
    }
}

static bool read_sheet(sheet *into, pat_page *page) {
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
static bool was_refused(pat__page_op *self, const pat__replies *replies) {
    for (size_t i = 0; i < replies->count; i++) {
        pat_error refusal;
        if (!pat__reply_is_error(replies->at[i]))
            continue;
        if (!self->data_apart && pat__reply_has_code(replies->at[i], "CROSSSLOT")) {
            self->data_apart = true;
            send_query(&self->op, NULL);
        } else {
            pat__describe_server_error(replies->at[i], &refusal);
            pat__op_fail_as(&self->op, &refusal);
        }
        return true;
    }
    return false;
}

static void read_sheets(pat__op *op, const pat__replies *replies) {
    pat__page_op *const self = (pat__page_op *)op;
    size_t rows = 0;
    if (was_refused(self, replies))
        return;
    sheet *const sheets = pat__op_alloc(op, replies->count * sizeof *sheets);
    if (!sheets)
        return;
    for (size_t i = 0; i < replies->count; i++) {
        sheets[i] = (sheet){.reply = replies->at[i]};
        replies->at[i] = NULL;
    }
    self->sheets = sheets;
    for (size_t i = 0; i < replies->count; i++) {
        if (!read_sheet(&sheets[i], op->out)) {
            pat__op_unexpected(op);
            return;
        }
        rows += sheets[i].count;
    }
    self->pick_count = pat__min_size(rows, self->query.most_rows);
    self->picks = pat__op_alloc(op, self->pick_count * sizeof *self->picks);
    if (!self->picks || !(merge_sheets(self) || pat__op_unexpected(op)))
        return;
    if (self->query.merged || self->query.ranks_among)
        number_rows(self);
    ask_for_data(self);
    if (pat__op_ok(op) && op->command_count == 0)
        copy_out(self);
}

static void send_query(pat__op *op, const pat__replies *none) {
    pat__page_op *const self = (pat__page_op *)op;
    (void)none;
    self->data_apart |= op->topology == PAT__CLUSTER;
    op->step = read_sheets;
    for (size_t i = 0; i < self->boards.count; i++) {
        const pat__board_view *const view = &self->boards.views[i];
        pat__call(op, self->query.script);
        pat__board_keys(op, view, PAT__LIT(""));
        if (view->board->data_key.ptr && !self->data_apart) {
            PAT__KEY(op, view->board->data_key);
            pat__tolerate_error(op);
        }
        pat__board_args(op, view);
        for (size_t arg = 0; arg < self->query.arg_count; arg++)
            PAT__ARG(op, self->query.args[arg]);
    }
}

void pat__page_ask(pat__page_op *self, pat__page_query query) {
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
