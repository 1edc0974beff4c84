#include "services/subscriber/message_queue.h"

#include <stdlib.h>

static pat__queued *item_at(pat__link *link) {
    return PAT__CONTAINER_OF(link, pat__queued, link);
}

static size_t message_size(pat_str channel, pat_str payload) {
    return sizeof(pat__queued_message) + channel.len + 1 + payload.len + 1;
}

static void init_item(pat__queued *item, pat__queued_kind kind, pat__message_source *source) {
    *item = (pat__queued){.kind = kind, .source = source};
    pat__list_init(&item->link);
}

void pat__message_queue_init(pat__message_queue *queue, size_t max_bytes) {
    *queue = (pat__message_queue){.max_bytes = max_bytes};
    pat__list_init(&queue->front);
    pat__list_init(&queue->items);
}

void pat__message_source_init(pat__message_source *source) {
    *source = (pat__message_source){0};
    init_item(&source->confirmed, PAT__QUEUED_CONFIRMED, source);
    init_item(&source->resumed, PAT__QUEUED_RESUMED, source);
    init_item(&source->overflowed, PAT__QUEUED_OVERFLOWED, source);
}

static pat__queued *unlink_item(pat__message_queue *queue, pat__queued *item) {
    pat__list_remove(&item->link);
    if (item->kind == PAT__QUEUED_MESSAGE) {
        const pat__queued_message *const queued = (pat__queued_message *)item;
        queue->bytes -= message_size(queued->channel, queued->payload);
        item->source->message_count--;
    }
    return item;
}

void pat__message_queue_notify(pat__message_queue *queue, pat__queued *notice) {
    pat__list_move(&queue->items, &notice->link);
}

/* Returns false if it dropped a message. One that is larger than the limit is accepted once the
 * queue is empty. */
static bool make_room(pat__message_queue *queue, size_t size) {
    const size_t before = queue->bytes;
    PAT__EACH (at, &queue->items) {
        pat__queued *const item = item_at(at);
        if (queue->bytes == 0 || queue->bytes + size <= queue->max_bytes)
            break;
        if (item->kind == PAT__QUEUED_MESSAGE) {
            if (item->source->dropped++ == 0)
                pat__list_move(&queue->front, &item->source->overflowed.link);
            free(unlink_item(queue, item));
        } else {
            pat__list_move(&queue->front, at);
        }
    }
    return queue->bytes == before;
}

bool pat__message_queue_push(pat__message_queue *queue, pat__message_source *source,
                             pat_str channel, pat_str payload) {
    const size_t size = message_size(channel, payload);
    const bool had_room = make_room(queue, size);
    pat__queued_message *const queued = malloc(size);
    if (!queued) {
        source->dropped++;
        pat__message_queue_notify(queue, &source->overflowed);
        return false;
    }
    char *text = (char *)(queued + 1);
    init_item(&queued->item, PAT__QUEUED_MESSAGE, source);
    queued->channel = pat__copy_and_advance(&text, channel);
    queued->payload = pat__copy_and_advance(&text, payload);
    pat__list_move(&queue->items, &queued->item.link);
    queue->bytes += size;
    source->message_count++;
    return had_room;
}

pat__queued *pat__message_queue_pop(pat__message_queue *queue) {
    pat__list *const list = pat__list_empty(&queue->front) ? &queue->items : &queue->front;
    return pat__list_empty(list) ? NULL : unlink_item(queue, item_at(list->next));
}

void pat__message_queue_purge(pat__message_queue *queue, pat__message_source *source) {
    pat__list_remove(&source->confirmed.link);
    pat__list_remove(&source->resumed.link);
    pat__list_remove(&source->overflowed.link);
    PAT__EACH (at, &queue->items) {
        if (source->message_count == 0)
            break;
        if (item_at(at)->source == source)
            free(unlink_item(queue, item_at(at)));
    }
}
