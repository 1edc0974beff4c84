#include "services/mailbox.h"

#include <stdlib.h>

static pat__mail *mail_at(pat__link *link) {
    return PAT__CONTAINER_OF(link, pat__mail, link);
}

static size_t letter_size(pat_str channel, pat_str payload) {
    return sizeof(pat__letter) + channel.len + 1 + payload.len + 1;
}

static void init_mail(pat__mail *mail, pat__mail_kind kind, pat__sender *sender) {
    *mail = (pat__mail){.kind = kind, .sender = sender};
    pat__list_init(&mail->link);
}

void pat__mailbox_init(pat__mailbox *box, size_t max_bytes) {
    *box = (pat__mailbox){.max_bytes = max_bytes};
    pat__list_init(&box->overdue);
    pat__list_init(&box->waiting);
}

void pat__sender_init(pat__sender *sender) {
    *sender = (pat__sender){0};
    init_mail(&sender->confirmed, PAT__CONFIRMED, sender);
    init_mail(&sender->resumed, PAT__RESUMED, sender);
    init_mail(&sender->overflowed, PAT__OVERFLOWED, sender);
}

static pat__mail *take_out(pat__mailbox *box, pat__mail *mail) {
    pat__list_remove(&mail->link);
    if (mail->kind == PAT__LETTER) {
        const pat__letter *const letter = (pat__letter *)mail;
        box->bytes -= letter_size(letter->channel, letter->payload);
        mail->sender->letters--;
    }
    return mail;
}

void pat__mailbox_notify(pat__mailbox *box, pat__mail *notice) {
    pat__list_move(&box->waiting, &notice->link);
}

/* Returns whether it dropped none. A letter that is larger than the bound gets in alone. */
static bool make_room(pat__mailbox *box, size_t size) {
    const size_t before = box->bytes;
    PAT__EACH (at, &box->waiting) {
        pat__mail *const mail = mail_at(at);
        if (box->bytes == 0 || box->bytes + size <= box->max_bytes)
            break;
        if (mail->kind == PAT__LETTER) {
            if (mail->sender->dropped++ == 0)
                pat__list_move(&box->overdue, &mail->sender->overflowed.link);
            free(take_out(box, mail));
        } else {
            pat__list_move(&box->overdue, at);
        }
    }
    return box->bytes == before;
}

bool pat__mailbox_post(pat__mailbox *box, pat__sender *sender, pat_str channel, pat_str payload) {
    const size_t size = letter_size(channel, payload);
    const bool had_room = make_room(box, size);
    pat__letter *const letter = malloc(size);
    if (!letter) {
        sender->dropped++;
        pat__mailbox_notify(box, &sender->overflowed);
        return false;
    }
    char *text = (char *)(letter + 1);
    init_mail(&letter->mail, PAT__LETTER, sender);
    letter->channel = pat__copy_and_advance(&text, channel);
    letter->payload = pat__copy_and_advance(&text, payload);
    pat__list_move(&box->waiting, &letter->mail.link);
    box->bytes += size;
    sender->letters++;
    return had_room;
}

pat__mail *pat__mailbox_take(pat__mailbox *box) {
    pat__list *const list = pat__list_empty(&box->overdue) ? &box->waiting : &box->overdue;
    return pat__list_empty(list) ? NULL : take_out(box, mail_at(list->next));
}

void pat__mailbox_forget(pat__mailbox *box, pat__sender *sender) {
    pat__list_remove(&sender->confirmed.link);
    pat__list_remove(&sender->resumed.link);
    pat__list_remove(&sender->overflowed.link);
    PAT__EACH (at, &box->waiting) {
        if (sender->letters == 0)
            break;
        if (mail_at(at)->sender == sender)
            free(take_out(box, mail_at(at)));
    }
}
