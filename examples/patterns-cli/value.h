/* A named value, which can be written for a person or as JSON. */
#ifndef CLI_VALUE_H
#define CLI_VALUE_H

#include <patterns.h>
#include <stdio.h>

typedef enum {
    VALUE_NONE,
    VALUE_TEXT,
    VALUE_FLAG,
    VALUE_NUMBER,
    VALUE_SCORE,
    VALUE_DURATION, /* Milliseconds. In JSON, the name of this and the next ends in _ms. */
    VALUE_TIME,     /* Unix milliseconds. */
    VALUE_FIELDS
} value_kind;

typedef struct {
    const char *name;
    value_kind kind;
    bool absent; /* Shown as a dash, or as null in JSON. */
    pat_str text;
    int64_t number; /* For fields: how many there are. */
    double score;
    const pat_field *fields;
} value;

/* Absent if text.ptr is NULL. */
static inline value text_value(const char *name, pat_str text) {
    return (value){.name = name, .kind = VALUE_TEXT, .absent = !text.ptr, .text = text};
}

static inline value flag_value(const char *name, bool flag) {
    return (value){.name = name, .kind = VALUE_FLAG, .number = flag};
}

static inline value number_value(const char *name, int64_t number) {
    return (value){.name = name, .kind = VALUE_NUMBER, .number = number};
}

static inline value score_value(const char *name, double score) {
    return (value){.name = name, .kind = VALUE_SCORE, .score = score};
}

static inline value duration_value(const char *name, int64_t ms) {
    return (value){.name = name, .kind = VALUE_DURATION, .number = ms};
}

static inline value time_value(const char *name, int64_t unix_ms) {
    return (value){.name = name, .kind = VALUE_TIME, .number = unix_ms};
}

static inline value fields_value(const char *name, const pat_field *fields, size_t count) {
    return (value){.name = name, .kind = VALUE_FIELDS, .number = (int64_t)count, .fields = fields};
}

static inline value absent_if(bool absent, value shown) {
    shown.absent = absent;
    return shown;
}

/* Writes it without its name, and returns its width. With a NULL out it only measures. */
size_t value_show(FILE *out, const value *shown);

/* Writes it as a member of an object. */
void value_json(FILE *out, const value *shown);

#endif
