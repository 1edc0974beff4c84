#include "core/rewrite.h"

#include "core/wire.h"

static pat_str word_at(pat_str encoded, size_t index) {
    while (index-- > 0)
        pat__take_word(&encoded);
    return pat__take_word(&encoded);
}

pat_str pat__shared_key(const pat__command *command, size_t index) {
    return word_at(pat__encoded_keys(command, &command->shared), index);
}

pat_str pat__shared_arg(const pat__command *command, size_t index) {
    return word_at(pat__encoded_args(command, &command->shared), index);
}

pat_str pat__item_key(const pat__command *command, size_t index) {
    return word_at(pat__encoded_keys(command, &command->own), index);
}

pat_str pat__item_arg(const pat__command *command, size_t index) {
    return word_at(pat__encoded_args(command, &command->own), index);
}

static pat_str identity_of(const pat__command *command) {
    return (command->own.keys > 0 ? pat__encoded_keys : pat__encoded_args)(command, &command->own);
}

static size_t classify(pat_str identify(const pat__command *), pat__command *const *commands,
                       size_t count, uint8_t *class_of) {
    uint8_t firsts[2 * PAT__MAX_GROUP] = {0}; /* A hash table of 1 + a class's first command. */
    size_t classes = 0;
    for (size_t i = 0; i < count; i++) {
        const pat_str identity = identify(commands[i]);
        size_t at = pat__hash(identity) % sizeof firsts;
        while (firsts[at] != 0 && !pat__equal(identify(commands[firsts[at] - 1]), identity))
            at = (at + 1) % sizeof firsts;
        if (firsts[at] == 0) {
            firsts[at] = (uint8_t)(i + 1);
            class_of[i] = (uint8_t)classes++;
        } else {
            class_of[i] = class_of[firsts[at] - 1];
        }
    }
    return classes;
}

size_t pat__classify_items(pat__command *const *commands, size_t count, uint8_t *class_of) {
    return classify(identity_of, commands, count, class_of);
}

size_t pat__classify_keys(pat__command *const *commands, size_t count, uint8_t *class_of) {
    return classify(pat__command_key, commands, count, class_of);
}

void pat__send_distinct_keys(pat__op *call, pat__command *const *commands, size_t count,
                             const uint8_t *class_of) {
    for (size_t i = 0, sent = 0; i < count; i++)
        if (class_of[i] == sent) {
            PAT__KEY(call, pat__command_key(commands[i]));
            sent++;
        }
}

bool pat__merging_pays(const pat__command *first, size_t count, size_t keys) {
    /* Costs in the server's instructions, in units of one of the commands as they were built. */
    const size_t per_call = first->script ? 2 : 8, per_key = first->script ? 2 : 3;
    return count >= per_call + per_key * keys;
}

bool pat__split_batch(pat__command *const *commands, size_t count, redisReply **reply,
                      redisReply **answers) {
    redisReply *const array = *reply;
    if (!pat__reply_has(array, count) && !pat__reply_has(array, count + 1) &&
        !pat__reply_has(array, 2 * count + 1))
        return false;
    for (size_t i = count; i < array->elements; i++)
        if (array->element[i]->type != REDIS_REPLY_INTEGER)
            return false;
    for (size_t i = 0; i < count; i++) {
        answers[i] = array->element[i];
        array->element[i] = NULL;
        commands[i]->common = array->elements > count ? array->element[count]->integer : 0;
        commands[i]->extra =
            array->elements > count + 1 ? array->element[count + 1 + i]->integer : 0;
    }
    return true;
}
