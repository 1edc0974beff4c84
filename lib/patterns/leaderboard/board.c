/* The handle, and the keys and arguments that describe a board to its scripts. */
#include "patterns/leaderboard/board.h"

#include "core/number.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

enum { SHORTEST_HALF_LIFE_MS = 1000 };

static const char *const tie_suffixes[] = {"", "-first", "-last"};
static const pat_str data_suffix = {":board-data", sizeof ":board-data" - 1};

static bool check_bare(const pat_leaderboard_options *options, const char *adopting,
                       pat_error *err) {
    const char *const conflict = options->ties != PAT_TIES_BY_MEMBER  ? "ties by time"
                                 : options->ranking == PAT_RANK_DENSE ? "dense ranking"
                                 : options->half_life_ms > 0          ? "half_life_ms"
                                                                      : NULL;
    return !conflict ||
           pat__error(err, PAT_EINVAL, "%s names a bare sorted set, which cannot have %s", adopting,
                      conflict);
}

static bool check_key(const pat_leaderboard_options *options, pat_error *err) {
    if (options->key_template)
        return pat__error(err, PAT_EINVAL, "key cannot be combined with key_template; choose one");
    if (options->key[0] == '\0' || strlen(options->key) > PAT_MAX_SUBJECT)
        return pat__error(err, PAT_EINVAL, "key must have from 1 to %d bytes", PAT_MAX_SUBJECT);
    if (options->period != PAT_ALL_TIME)
        return pat__error(
            err, PAT_EINVAL,
            "key names one bare sorted set, which cannot have a period; use key_template");
    return check_bare(options, "key", err);
}

static bool parse_template(const pat_leaderboard_options *options, pat__key_template *out,
                           pat_error *err) {
    const pat__template_rules rules = {.option = "key_template",
                                       .unit = pat__time_unit_of(options->period)};
    return !options->key_template ||
           (check_bare(options, rules.option, err) &&
            pat__key_template_parse(out, options->key_template, &rules, err));
}

static bool check_options(const pat_leaderboard_options *options, pat_error *err) {
    return pat__option_range("ties", options->ties, PAT_TIES_BY_MEMBER, PAT_TIES_LATEST, err) &&
           pat__option_range("ranking", options->ranking, PAT_RANK_ORDINAL, PAT_RANK_DENSE, err) &&
           pat__option_range("max_members", options->max_members, PAT_OFF, PAT__MAX_EXACT, err) &&
           pat__option_duration("keep_ms", options->keep_ms, err) &&
           (options->keep_ms <= 0 || options->period != PAT_ALL_TIME ||
            pat__error(err, PAT_EINVAL, "keep_ms needs a period")) &&
           (options->half_life_ms == 0 || options->half_life_ms == PAT_OFF ||
            pat__option_range("half_life_ms", options->half_life_ms, SHORTEST_HALF_LIFE_MS,
                              PAT_MAX_DURATION_MS, err)) &&
           (!options->data_name || pat__option_name("data_name", options->data_name, err)) &&
           (!options->key || check_key(options, err));
}

pat_leaderboard *pat_leaderboard_new(const pat_leaderboard_options *options, pat_error *err) {
    if (!PAT__GROWN_OPTIONS_GIVEN(options, err))
        return NULL;
    const pat__calendar calendar = {.period = options->period,
                                    .zone = options->zone,
                                    .clock = options->clock,
                                    .pinned_ms = options->pinned_ms};
    pat__key_template key_template = {0};
    if (!pat__calendar_check(&calendar, err) || !check_options(options, err) ||
        !parse_template(options, &key_template, err))
        return NULL;

    char kind[64];
    const int length =
        snprintf(kind, sizeof kind, "board%s%s%s", options->lowest_wins ? "-low" : "",
                 tie_suffixes[options->ties], options->ranking == PAT_RANK_DENSE ? "-dense" : "");
    if (options->half_life_ms > 0)
        (void)snprintf(kind + length, sizeof kind - (size_t)length, "-half%" PRId64,
                       options->half_life_ms);
    const pat_str key = options->key ? pat_cstr(options->key) : key_template.text,
                  data_name = pat_cstr(options->data_name);
    pat_leaderboard *const board =
        pat__handle_new(sizeof *board, key.len + 1 + data_name.len + data_suffix.len,
                        key.ptr && !options->name ? "adopted" : options->name, kind, err);
    if (!board)
        return NULL;

    board->calendar = calendar;
    board->lowest_wins = options->lowest_wins;
    board->ties = options->ties;
    board->ranking = options->ranking;
    board->max_members = pat__max(options->max_members, 0);
    board->keep_ms =
        options->key_template ? pat__or_default(options->keep_ms, PAT_OFF) : options->keep_ms;
    board->half_life_ms = pat__max(options->half_life_ms, 0);
    char *text = pat__handle_extra(board, sizeof *board);
    if (key.ptr)
        board->handle.prefix = pat__copy_and_advance(&text, key);
    if (options->key_template)
        board->key_template.text = board->handle.prefix;
    if (data_name.ptr) {
        pat__join(text, PAT__PARTS(data_name, data_suffix));
        board->data_key = (pat_str){text, data_name.len + data_suffix.len};
    }
    return board;
}

void pat_leaderboard_free(pat_leaderboard *board) {
    pat__handle_release(board);
}

bool pat__board_open(pat__op *op, const pat_leaderboard *board, pat__board_view *view) {
    const pat__calendar *const calendar = &board->calendar;
    *view = (pat__board_view){.board = board, .base = board->handle.prefix};
    if (calendar->period == PAT_ALL_TIME && !calendar->clock.now_ms)
        return true;
    if (!pat__calendar_read(op, calendar, &view->moment))
        return false;
    const int64_t period = view->moment.chosen;
    const pat_str label = pat__period_label(calendar, period, &view->label);
    if (board->key_template.text.ptr)
        view->base =
            pat__key_template_copy(op, &board->key_template, calendar, period, PAT__LIT(""));
    else
        view->label_length = label.len;
    if (!pat__op_ok(op))
        return false;
    if (calendar->period == PAT_ALL_TIME || board->keep_ms == PAT_OFF)
        return true;
    view->expires_ms =
        pat__period_start_ms(calendar, period + (board->keep_ms ? 1 : 2)) + board->keep_ms;
    return view->moment.now_ms < view->expires_ms ||
           pat__op_fail(op, PAT_EINVAL, "period %.*s is no longer kept: see keep_ms",
                        (int)label.len - 1, label.ptr + 1);
}

bool pat__boards_reserve(pat__op *op, pat__board_views *boards, const void *given, size_t count) {
    if (!pat__check_range(op, "the number of boards", (int64_t)pat__min_size(count, INT64_MAX), 1,
                          PAT_MAX_BOARDS) ||
        !pat__check_given(op, "the array of boards", given))
        return false;
    boards->views = pat__op_alloc(op, count * sizeof *boards->views);
    return boards->views != NULL;
}

bool pat__boards_add(pat__op *op, pat__board_views *boards, const pat_leaderboard *board) {
    if (!pat__check_given(op, "one of the boards", board) ||
        !pat__board_open(op, board, &boards->views[boards->count]))
        return false;
    pat__handle_retain(board);
    boards->count++;
    return true;
}

void pat__boards_release(const pat__board_views *boards) {
    for (size_t i = 0; i < boards->count; i++)
        pat__handle_release(boards->views[i].board);
}

static pat_str label_of(const pat__board_view *view) {
    return (pat_str){view->label.text, view->label_length};
}

static bool is_same_board(const pat__board_view *a, const pat__board_view *b) {
    return pat__equal(a->base, b->base) && pat__equal(label_of(a), label_of(b));
}

bool pat__boards_open_alike(pat__op *op, pat__board_views *boards,
                            const pat_leaderboard *const *given, size_t count) {
    if (!pat__boards_reserve(op, boards, given, count))
        return false;
    for (size_t i = 0; i < count; i++) {
        if (!pat__boards_add(op, boards, given[i]))
            return false;
        if (given[i]->lowest_wins != given[0]->lowest_wins || given[i]->ties != given[0]->ties ||
            given[i]->ranking != given[0]->ranking)
            return pat__op_fail(op, PAT_EINVAL,
                                "boards 0 and %zu differ in lowest_wins, ties or ranking", i);
        for (size_t j = 0; j < i; j++)
            if (is_same_board(&boards->views[i], &boards->views[j]))
                return pat__op_fail(op, PAT_EINVAL, "boards %zu and %zu are the same", j, i);
    }
    return true;
}

static bool has_hash_tag(pat_str key) {
    pat__split(&key, '{');
    return pat__split(&key, '}').len > 0 && key.ptr;
}

bool pat__board_can_have_side_keys(const pat__board_view *view) {
    const pat_str key = view->base;
    return has_hash_tag(key) || !(memchr(key.ptr, '{', key.len) || memchr(key.ptr, '}', key.len));
}

/* A key without a hash tag is hashed whole, so the tag {KEY} gives the slot of KEY. An adopted key
 * that has a tag gets no second one, because some services hash up to the last brace. */
void pat__board_side_key(pat__op *op, const pat__board_view *view, pat_str staging, pat_str role) {
    const pat_str prefix = view->base, label = label_of(view);
    if (has_hash_tag(prefix))
        PAT__KEY(op, prefix, label, staging, role);
    else
        PAT__KEY(op, prefix, label, staging, role, PAT__LIT("{"), prefix, label, PAT__LIT("}"));
}

void pat__board_keys(pat__op *op, const pat__board_view *view, pat_str staging) {
    if (staging.len > 0)
        pat__board_side_key(op, view, staging, PAT__LIT(""));
    else
        PAT__KEY(op, view->base, label_of(view));
    if (pat__board_is_stamped(view->board))
        pat__board_side_key(op, view, staging, PAT__LIT(":stamps"));
    if (view->board->ranking == PAT_RANK_DENSE)
        pat__board_side_key(op, view, staging, PAT__LIT(":levels"));
}

void pat__board_args(pat__op *op, const pat__board_view *view) {
    const pat_leaderboard *const board = view->board;
    PAT__ARG(op, pat_cstr(board->lowest_wins ? "low" : "high"),
             pat_cstr(tie_suffixes[board->ties]));
    if (!pat__board_is_stamped(board) && board->half_life_ms == 0)
        return;
    if (board->calendar.clock.now_ms)
        pat__arg_int(op, view->moment.now_ms);
    else
        pat__arg_text(op, "");
    if (board->half_life_ms > 0)
        pat__arg_int(op, board->half_life_ms);
}

void pat__board_call(pat__op *op, const pat__script *script, const pat__board_view *view) {
    pat__call(op, script);
    pat__board_keys(op, view, PAT__LIT(""));
    pat__board_args(op, view);
}

bool pat__board_precedes(const pat_leaderboard *board, pat_str a, pat_str b) {
    const int bytes = memcmp(a.ptr, b.ptr, pat__min_size(a.len, b.len));
    const int order = bytes != 0 ? bytes : (a.len > b.len) - (a.len < b.len);
    return board->lowest_wins ? order < 0 : order > 0;
}

bool pat__check_score(pat__op *op, const char *what, double score) {
    return isfinite(score) || pat__op_fail(op, PAT_EINVAL, "%s is not a finite number", what);
}
