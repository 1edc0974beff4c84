/* Keys to and from a file of commands. */
#include "sample.h"

enum { MAX_WORDS = 256 };

static void put_word(FILE *file, pat_str word) {
    (void)fputc(' ', file);
    for (size_t i = 0; i < word.len; i++) {
        const unsigned char byte = (unsigned char)word.ptr[i];
        (void)fprintf(file, byte > ' ' && byte < 0x7f && byte != '%' ? "%c" : "%%%02x", byte);
    }
}

static pat_str text_of(const redisReply *reply) {
    return (pat_str){reply->str, reply->len};
}

static void save_key(FILE *file, pat_str key) {
    static const struct {
        const char *type, *read, *write;
    } forms[] = {{"string", "GET %b", "SET"},
                 {"hash", "HGETALL %b", "HSET"},
                 {"set", "SMEMBERS %b", "SADD"},
                 {"list", "LRANGE %b 0 -1", "RPUSH"},
                 {"zset", "ZRANGE %b 0 -1 WITHSCORES", "ZADD"},
                 {"stream", "DUMP %b", "RESTORE"}};
    const server *owner = db_owner(key);
    const char *type = server_text(owner, "TYPE %b", key.ptr, key.len);
    size_t form = 0;
    while (form + 1 < COUNT_OF(forms) && strcmp(forms[form].type, type) != 0)
        form++;
    redisReply *value = server_command(owner, forms[form].read, key.ptr, key.len);
    (void)fputs(forms[form].write, file);
    put_word(file, key);
    if (strcmp(type, "stream") == 0)
        put_word(file, S("0"));
    if (value->str)
        put_word(file, text_of(value));
    for (size_t i = 0; i < value->elements; i++) /* ZADD takes the score first. */
        put_word(file, text_of(value->element[strcmp(type, "zset") == 0 ? i ^ 1 : i]));
    freeReplyObject(value);
    if (db_ttl_ms(key) >= 0) {
        (void)fputs("\nPEXPIRE", file);
        put_word(file, key);
        (void)fprintf(file, " %lld", (long long)db_ttl_ms(key));
    }
    (void)fputc('\n', file);
}

void stored_save(const char *path) {
    FILE *file = fopen(path, "wx");
    if (!file)
        fatal("cannot create %s", path);
    const key_list all = db_keys("");
    for (size_t i = 0; i < all.count; i++)
        save_key(file, all.keys[i]);
    EXPECT_INT(fclose(file), 0);
}

static pat_str unescape(char *word) {
    size_t length = 0;
    for (const char *at = word; *at; length++) {
        const bool escaped = *at == '%';
        word[length] = (char)(escaped ? strtol((const char[]){at[1], at[2], '\0'}, NULL, 16) : *at);
        at += escaped ? 3 : 1;
    }
    return (pat_str){word, length};
}

void stored_load(const char *path) {
    FILE *file = fopen(path, "r");
    char *line = NULL;
    size_t capacity = 0;
    if (!file)
        fatal("cannot read %s: run this from the top of the tree", path);
    while (getline(&line, &capacity, file) > 0) {
        pat_str words[MAX_WORDS];
        size_t count = 0;
        line[strcspn(line, "\n")] = '\0';
        for (char *rest = line; rest && count < MAX_WORDS;)
            words[count++] = unescape(strsep(&rest, " "));
        RUN_OK(db, pat_command(PAT_WRITES, words, count, NULL));
    }
    free(line);
    EXPECT_INT(fclose(file), 0);
}
