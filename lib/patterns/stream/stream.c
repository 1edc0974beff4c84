/* The handle, and ids. */
#include "patterns/stream/internal.h"

#include "core/payload.h"

#include <inttypes.h>
#include <stdio.h>

pat_stream *pat_stream_new(const pat_stream_options *options, pat_error *err) {
    size_t max_payload;
    if (!PAT__OPTIONS_GIVEN(options, err) ||
        !pat__option_range("max_length", options->max_length, PAT_OFF, INT64_MAX, err) ||
        !pat__option_payload(options->max_payload, &max_payload, err))
        return NULL;
    const pat_str field = pat_cstr(options->payload_field ? options->payload_field : "payload");
    pat_stream *const stream = pat__handle_exact(sizeof *stream, field.len + 1, options->name, err);
    if (!stream)
        return NULL;
    char *text = pat__handle_extra(stream, sizeof *stream);
    stream->payload_field = pat__copy_and_advance(&text, field);
    stream->max_length = pat__setting(options->max_length, 0, 0);
    stream->approximate = options->approximate;
    stream->max_payload = max_payload;
    return stream;
}

pat_stream *pat__dead_letter_stream_new(const pat_stream *stream, pat_error *err) {
    char name[PAT_MAX_NAME + sizeof ":dead"];
    if (stream->handle.name.len + strlen(":dead") > PAT_MAX_NAME) {
        pat__error(
            err, PAT_EINVAL,
            "the stream's name is too long to add \":dead\"; set the consumer's dead option");
        return NULL;
    }
    *pat__join(name, PAT__PARTS(stream->handle.name, PAT__LIT(":dead"))) = '\0';
    const pat_stream_options options = {.name = name,
                                        .max_length = stream->max_length,
                                        .approximate = stream->approximate,
                                        .payload_field = stream->payload_field.ptr};
    return pat_stream_new(&options, err);
}

void pat_stream_free(pat_stream *stream) {
    pat__handle_release(stream);
}

char *pat_stream_id_format(pat_stream_id id, char text[PAT_STREAM_ID_SIZE]) {
    if (text)
        (void)snprintf(text, PAT_STREAM_ID_SIZE, "%" PRIu64 "-%" PRIu64, id.ms, id.seq);
    return text;
}

static bool parse_unsigned(pat_str text, uint64_t *value) {
    *value = 0;
    for (size_t i = 0; i < text.len; i++) {
        const unsigned digit = (unsigned)(text.ptr[i] - '0');
        if (digit > 9 || *value > (UINT64_MAX - digit) / 10)
            return false;
        *value = *value * 10 + digit;
    }
    return text.len > 0;
}

bool pat_stream_id_parse(pat_str text, pat_stream_id *id) {
    pat_stream_id parsed;
    const bool valid = text.ptr && parse_unsigned(pat__split(&text, '-'), &parsed.ms) && text.ptr &&
                       parse_unsigned(text, &parsed.seq);
    if (id)
        *id = valid ? parsed : pat_stream_start();
    return valid;
}

int pat_stream_id_compare(pat_stream_id a, pat_stream_id b) {
    return a.ms != b.ms ? (a.ms > b.ms) - (a.ms < b.ms) : (a.seq > b.seq) - (a.seq < b.seq);
}

void pat__arg_id(pat__op *op, pat_stream_id id) {
    char text[PAT_STREAM_ID_SIZE];
    pat__arg_text(op, pat_stream_id_format(id, text));
}

void pat__arg_after(pat__op *op, pat_stream_id after) {
    char text[PAT_STREAM_ID_SIZE];
    PAT__ARG(op, PAT__LIT("("), pat_cstr(pat_stream_id_format(after, text)));
}

bool pat__reply_id(const redisReply *reply, pat_stream_id *id) {
    pat_str text;
    return pat__reply_text(reply, &text) && pat_stream_id_parse(text, id);
}

bool pat__check_member(pat__op *op, const char *what, pat_str name) {
    return pat__check_bytes(op, what, name, PAT_MAX_NAME) &&
           (name.len > 0 || pat__op_fail(op, PAT_EINVAL, "%s is empty: give it a name", what));
}
