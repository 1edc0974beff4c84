/* A circular intrusive list. A link that is in no list points at itself. */
#ifndef PAT__LIST_H
#define PAT__LIST_H

#include <stdbool.h>
#include <stddef.h>

typedef struct pat__link {
    struct pat__link *next, *prev;
} pat__link;
typedef pat__link pat__list;

#define PAT__CONTAINER_OF(pointer, type, member) \
    ((type *)(void *)((char *)(pointer)-offsetof(type, member)))

/* Visits each link. The body may remove the current one, and no other. */
/* NOLINTBEGIN(bugprone-macro-parentheses): at is a declarator. */
#define PAT__EACH(at, list)                                                 \
    for (pat__link *at = (list)->next, *at##_next = at->next; at != (list); \
         at = at##_next, at##_next = at->next)
/* NOLINTEND(bugprone-macro-parentheses) */

static inline void pat__list_init(pat__list *list) {
    list->next = list->prev = list;
}

static inline bool pat__list_empty(const pat__list *list) {
    return list->next == list;
}

static inline void pat__list_remove(pat__link *link) {
    link->prev->next = link->next;
    link->next->prev = link->prev;
    pat__list_init(link);
}

/* Takes link out of the list that it is in, if any, and appends it to this one. */
static inline void pat__list_move(pat__list *list, pat__link *link) {
    pat__list_remove(link);
    link->next = list;
    link->prev = list->prev;
    list->prev->next = link;
    list->prev = link;
}

/* Appends all of from to list, leaving from empty. */
static inline void pat__list_move_all(pat__list *list, pat__list *from) {
    if (pat__list_empty(from))
        return;
    from->next->prev = list->prev;
    list->prev->next = from->next;
    from->prev->next = list;
    list->prev = from->prev;
    pat__list_init(from);
}

#endif
