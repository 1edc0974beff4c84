/* patterns - all of libpatterns, plus a short name for each operation of a pattern.
 *
 * With this header ratelimit_check() is pat_ratelimit_check(), and so on. Define PAT_NO_SHORT_NAMES
 * first, or include the topics' own headers, if those names are taken in your program. */
#ifndef PATTERNS_H
#define PATTERNS_H

#include "patterns/async.h"
#include "patterns/client.h"
#include "patterns/consumer.h"
#include "patterns/cookie.h"
#include "patterns/core.h"
#include "patterns/counter.h"
#include "patterns/health.h"
#include "patterns/hiredis.h"
#include "patterns/keeper.h"
#include "patterns/leaderboard.h"
#include "patterns/list.h"
#include "patterns/lock.h"
#include "patterns/membership.h"
#include "patterns/monitor.h"
#include "patterns/presence.h"
#include "patterns/pubsub.h"
#include "patterns/queue.h"
#include "patterns/ratelimit.h"
#include "patterns/redlock.h"
#include "patterns/schedule.h"
#include "patterns/semaphore.h"
#include "patterns/session.h"
#include "patterns/stream.h"
#include "patterns/subscriber.h"
#include "patterns/uniques.h"
#include "patterns/worker.h"
#include "patterns/wrappers.h"

#ifndef PAT_NO_SHORT_NAMES
/* NOLINTNEXTLINE(bugprone-macro-parentheses): name is a declarator. */
#define PAT_SHORT(name) \
    static __typeof__(pat_##name) *const name __attribute__((unused)) = pat_##name

PAT_SHORT(ratelimit_check);
PAT_SHORT(ratelimit_check_all);
PAT_SHORT(ratelimit_refund);
PAT_SHORT(ratelimit_reset);
PAT_SHORT(ratelimit_block);
PAT_SHORT(ratelimit_unblock);

PAT_SHORT(counter_add);
PAT_SHORT(counter_add_once);
PAT_SHORT(counter_get);
PAT_SHORT(counter_get_many);
PAT_SHORT(counter_series);
PAT_SHORT(counter_set);
PAT_SHORT(counter_create);
PAT_SHORT(counter_delete);
PAT_SHORT(counter_add_totals);
PAT_SHORT(counter_add_totals_once);
PAT_SHORT(counter_set_totals);
PAT_SHORT(counter_get_totals);
PAT_SHORT(counter_list_totals);
PAT_SHORT(counter_delete_totals);

PAT_SHORT(uniques_add);
PAT_SHORT(uniques_count);
PAT_SHORT(uniques_merge);
PAT_SHORT(uniques_delete);

PAT_SHORT(membership_add);
PAT_SHORT(membership_remove);
PAT_SHORT(membership_contains);
PAT_SHORT(membership_count);
PAT_SHORT(membership_scan);
PAT_SHORT(membership_delete);
PAT_SHORT(membership_count_intersection);
PAT_SHORT(membership_count_union);
PAT_SHORT(membership_store_intersection);
PAT_SHORT(membership_store_union);

PAT_SHORT(presence_heartbeat);
PAT_SHORT(presence_leave);
PAT_SHORT(presence_is_online);
PAT_SHORT(presence_count);
PAT_SHORT(presence_list);

PAT_SHORT(session_create);
PAT_SHORT(session_login);
PAT_SHORT(session_login_for);
PAT_SHORT(session_touch);
PAT_SHORT(session_peek);
PAT_SHORT(session_rotate);
PAT_SHORT(session_destroy);
PAT_SHORT(session_set);
PAT_SHORT(session_remove);
PAT_SHORT(session_add);
PAT_SHORT(session_take);
PAT_SHORT(session_list);
PAT_SHORT(session_revoke);
PAT_SHORT(session_destroy_user);
PAT_SHORT(session_set_user);

PAT_SHORT(leaderboard_submit);
PAT_SHORT(leaderboard_rank);
PAT_SHORT(leaderboard_top);
PAT_SHORT(leaderboard_around);
PAT_SHORT(leaderboard_between);
PAT_SHORT(leaderboard_friends);
PAT_SHORT(leaderboard_merged_top);
PAT_SHORT(leaderboard_merged_rank);
PAT_SHORT(leaderboard_remove);
PAT_SHORT(leaderboard_clear);
PAT_SHORT(leaderboard_set_data);
PAT_SHORT(leaderboard_union);

PAT_SHORT(list_push);
PAT_SHORT(list_push_all);
PAT_SHORT(list_pop);
PAT_SHORT(list_length);

PAT_SHORT(pubsub_publish);

PAT_SHORT(stream_append);
PAT_SHORT(stream_append_fields);
PAT_SHORT(stream_range);
PAT_SHORT(stream_latest);
PAT_SHORT(stream_follow);
PAT_SHORT(stream_create_group);
PAT_SHORT(stream_destroy_group);
PAT_SHORT(stream_remove_consumer);
PAT_SHORT(stream_read);
PAT_SHORT(stream_ack);
PAT_SHORT(stream_recover);
PAT_SHORT(stream_claim);
PAT_SHORT(stream_extend);
PAT_SHORT(stream_bury);
PAT_SHORT(stream_trim);
PAT_SHORT(stream_stats);

PAT_SHORT(lock_acquire);
PAT_SHORT(lock_extend);
PAT_SHORT(lock_release);
PAT_SHORT(semaphore_acquire);
PAT_SHORT(semaphore_extend);
PAT_SHORT(semaphore_release);
PAT_SHORT(semaphore_count);

PAT_SHORT(queue_push);
PAT_SHORT(queue_reserve);
PAT_SHORT(queue_ack);
PAT_SHORT(queue_fail);
PAT_SHORT(queue_reject);
PAT_SHORT(queue_extend);
PAT_SHORT(queue_give_back);
PAT_SHORT(queue_cancel);
PAT_SHORT(queue_stats);
PAT_SHORT(queue_list_dead);
PAT_SHORT(queue_retry);
PAT_SHORT(queue_retry_dead);
PAT_SHORT(queue_purge_dead);
PAT_SHORT(queue_clear);
#endif

#endif
