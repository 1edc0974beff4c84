#include "mutate.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define PICK(d, array) ((array)[roll(d, COUNT_OF(array))])
#define TWO_TO(power) (INT64_C(1) << (power))

static const int64_t integers[] = {0,
                                   1,
                                   2,
                                   3,
                                   -1,
                                   -2,
                                   -3,
                                   200,
                                   255,
                                   256,
                                   499,
                                   500,
                                   1000,
                                   16384,
                                   INT32_MAX,
                                   TWO_TO(31),
                                   TWO_TO(32),
                                   TWO_TO(53) - 1,
                                   TWO_TO(53),
                                   TWO_TO(53) + 1,
                                   TWO_TO(62),
                                   -TWO_TO(53),
                                   INT64_MAX - 1,
                                   INT64_MAX,
                                   INT64_MIN + 1,
                                   INT64_MIN};
static const double doubles[] = {0,      -0.0,    1,     -1,     0.5,      1e15,      0x1p53,
                                 0x1p63, -0x1p63, 1e308, 5e-324, INFINITY, -INFINITY, NAN};
static const char *const words[] = {"",
                                    "x",
                                    "OK",
                                    "-",
                                    " 1",
                                    "1.5",
                                    "0x10",
                                    "nan",
                                    "inf",
                                    "-inf",
                                    "1e308",
                                    "1e999",
                                    "0-0",
                                    "1-",
                                    "9999999999999999",
                                    "18446744073709551615",
                                    "99999999999999999999999",
                                    "%s%n",
                                    "\x1b[2J\r\n",
                                    "18446744073709551615-18446744073709551615",
                                    "9223372036854775808-0",
                                    "0:",
                                    "999999999:"};
static const char *const errors[] = {"",          "ERR",     "ERR \x1b[2J %s%n",
                                     "WRONGTYPE", "RANGE x", "NOPERM",
                                     "NOGROUP",   "OOM",     "ERR x on @user_script:1."};

size_t roll(dice *d, size_t count) {
    const size_t needed = count > 256 ? 2 : 1;
    if (d->size < needed)
        return (size_t)(rng_next(&d->random) % count);
    const size_t number = d->bytes[0] | (needed > 1 ? (size_t)d->bytes[1] << 8 : 0);
    d->bytes += needed;
    d->size -= needed;
    return number % count;
}

static redisReply *reply_new(int type) {
    redisReply *const reply = allocate(sizeof *reply);
    reply->type = type;
    return reply;
}

redisReply *reply_of_text(int type, const char *bytes, size_t length) {
    redisReply *const reply = reply_new(type);
    reply->str = memcpy(allocate(length + 1), bytes, length);
    reply->len = length;
    return reply;
}

static redisReply *reply_of_word(int type, const char *word) {
    return reply_of_text(type, word, strlen(word));
}

static redisReply *reply_of_digits(long long number) {
    char digits[24];
    (void)snprintf(digits, sizeof digits, "%lld", number);
    return reply_of_word(REDIS_REPLY_STRING, digits);
}

/* As in hiredis, an empty array has no memory, and no other has room to spare. */
static void resize(redisReply *array, size_t count) {
    redisReply **const elements = count ? allocate(count * sizeof(redisReply *)) : NULL;
    for (size_t i = 0; i < array->elements; i++) {
        if (i < count)
            elements[i] = array->element[i];
        else
            freeReplyObject(array->element[i]);
    }
    free(array->element);
    array->element = elements;
    array->elements = count;
}

redisReply *reply_copy(const redisReply *reply) {
    if (reply->str)
        return reply_of_text(reply->type, reply->str, reply->len);
    redisReply *const copy = reply_new(reply->type);
    copy->integer = reply->integer;
    resize(copy, reply->elements);
    for (size_t i = 0; i < reply->elements; i++)
        copy->element[i] = reply_copy(reply->element[i]);
    return copy;
}

static redisReply *invent(dice *d, int depth) {
    redisReply *reply;
    switch (roll(d, depth < 3 ? 9 : 7)) {
    case 0:
        return reply_new(REDIS_REPLY_NIL);
    case 1:
        return reply_of_word(REDIS_REPLY_STRING, PICK(d, words));
    case 2:
        return reply_of_word(REDIS_REPLY_STATUS, PICK(d, words));
    case 3:
        return reply_of_word(REDIS_REPLY_ERROR, PICK(d, errors));
    case 4:
        return reply_of_digits(PICK(d, integers));
    case 5:
    case 6:
        reply = reply_new(REDIS_REPLY_INTEGER);
        reply->integer = PICK(d, integers);
        return reply;
    default:
        reply = reply_new(REDIS_REPLY_ARRAY);
        resize(reply, roll(d, 5));
        for (size_t i = 0; i < reply->elements; i++)
            reply->element[i] = invent(d, depth + 1);
        return reply;
    }
}

redisReply *reply_invent(dice *d) {
    return invent(d, 0);
}

/* Puts bytes in place of length bytes at at. */
static void splice(redisReply *text, size_t at, size_t length, const void *bytes, size_t count) {
    char *const joined = allocate(text->len - length + count + 1);
    memcpy(joined, text->str, at);
    memcpy(joined + at, bytes, count);
    memcpy(joined + at + count, text->str + at + length, text->len - at - length);
    free(text->str);
    text->str = joined;
    text->len = text->len - length + count;
}

/* Replaces the first run of digits that reaches at, or comes after it. */
static void replace_number(dice *d, redisReply *text, size_t at) {
    while (at < text->len && (text->str[at] < '0' || text->str[at] > '9'))
        at++;
    while (at > 0 && text->str[at - 1] >= '0' && text->str[at - 1] <= '9')
        at--;
    redisReply *const number = roll(d, 3) ? reply_of_digits(PICK(d, integers))
                                          : reply_of_word(REDIS_REPLY_STRING, PICK(d, words));
    splice(text, at, strspn(text->str + at, "0123456789"), number->str, number->len);
    freeReplyObject(number);
}

/* Packed doubles lie at the start, or end with the text after a mark or two. */
static void replace_double(dice *d, redisReply *text) {
    const double number = roll(d, 2) ? PICK(d, doubles) : (double)PICK(d, integers);
    const size_t at =
        roll(d, text->len / sizeof number) * sizeof number + roll(d, text->len % sizeof number + 1);
    memcpy(text->str + at, &number, sizeof number);
}

static void mutate_text(dice *d, redisReply *text) {
    static const char long_run[70000];
    const size_t at = roll(d, (text->len & 0x7fff) + 1), choice = roll(d, 8);
    const unsigned char byte = (unsigned char)roll(d, 256);
    if (choice == 0)
        splice(text, at, text->len - at, "", 0);
    else if (choice == 1)
        splice(text, at, at < text->len, &byte, 1);
    else if (choice == 2)
        splice(text, at, 0, long_run, byte == 0 ? sizeof long_run : byte);
    else if (choice == 3)
        splice(text, 0, 0, text->str, at);
    else if (choice < 6 && text->len >= sizeof(double) && text->len < 4096)
        replace_double(d, text);
    else
        replace_number(d, text, at);
}

static void mutate_array(dice *d, redisReply *array) {
    const size_t count = array->elements, at = roll(d, count), choice = roll(d, 4);
    if (choice == 0) {
        resize(array, at);
    } else if (choice == 1) {
        redisReply *const first = array->element[0];
        array->element[0] = array->element[at];
        array->element[at] = first;
    } else { /* Whole copies keep rows and pairs intact. */
        resize(array, choice == 2 || count > 1000 ? count + 1 : count * (2 + roll(d, 3)));
        for (size_t i = count; i < array->elements; i++)
            array->element[i] = reply_copy(array->element[choice == 2 ? at : i % count]);
    }
}

void reply_mutate(dice *d, redisReply **reply) {
    while ((*reply)->elements > 0 && roll(d, 5) > 0)
        reply = &(*reply)->element[roll(d, (*reply)->elements)];
    redisReply *const old = *reply;
    const size_t choice = roll(d, 10);
    if (choice == 0) {
        *reply = reply_new(REDIS_REPLY_ARRAY);
        resize(*reply, 1);
        (*reply)->element[0] = old;
    } else if (choice > 3 && old->type == REDIS_REPLY_INTEGER) {
        old->integer = PICK(d, integers);
    } else if (choice > 3 && old->str) {
        mutate_text(d, old);
    } else if (choice > 3 && old->elements > 0) {
        mutate_array(d, old);
    } else {
        *reply = reply_invent(d);
        freeReplyObject(old);
    }
}
