#include "catalogue.h"

#include "support/test.h"

#include <glob.h>

static bool is_catalogued(const char *call) {
    for (size_t i = 0; i < stage_count; i++)
        for (const operation *op = stages[i]->operations; op; op = op->next)
            if (strncmp(op->code, call, strlen(call)) == 0)
                return true;
    return false;
}

/* Returns how many operations the header declares. */
static int check_header(const char *path) {
    FILE *const header = fopen(path, "r");
    char word[128];
    int count = 0;
    EXPECT(header);
    for (bool after_type = false; fscanf(header, "%127s", word) == 1;) {
        char *const bracket = strchr(word, '(');
        if (after_type && bracket && strncmp(word, "pat_", 4) == 0) {
            bracket[1] = '\0';
            if (!is_catalogued(word))
                fatal("%s) of %s needs an OPERATION in test/robustness/ops_*.c", word, path);
            count++;
        }
        after_type = strcmp(word, "pat_op") == 0;
    }
    (void)fclose(header);
    return count;
}

TEST(the_catalogue_has_every_public_operation) {
    glob_t headers;
    int count = 0;
    EXPECT_INT(stage_count, STAGE_COUNT);
    EXPECT_INT(glob("include/patterns/*.h", 0, NULL, &headers), 0);
    for (size_t i = 0; i < headers.gl_pathc; i++)
        count += check_header(headers.gl_pathv[i]);
    globfree(&headers);
    EXPECT(count > 100);
}
