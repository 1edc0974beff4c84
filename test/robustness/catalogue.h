/* Every public operation, ready to be built, for the tests that must try them all.
 *
 * Each ops_*.c is a stage: handles in several variants, the data that they find, and operations,
 * which are tried in every variant. None of this needs Check, so that a fuzzer can use it too. */
#ifndef ROBUSTNESS_CATALOGUE_H
#define ROBUSTNESS_CATALOGUE_H

#include "results.h"
#include "support/expect.h"
#include "support/topology.h"

enum { STAGE_COUNT = 13 };

typedef struct operation {
    const char *code;
    const result_kind *result;
    pat_op (*build)(void *out);
    bool drafts;      /* It writes what nobody sees, so a failure after that is not in doubt. */
    bool keeps_house; /* A step before the one that fails may do what is due anyway, such as firing
                         a tick. */
    pat_status refusal; /* How it fails in some variants, even with the right replies. */
    struct operation *next;
} operation;

typedef struct {
    const char *file;
    size_t variants;
    void (*open)(size_t variant); /* Makes the handles, without I/O. */
    void (*fill)(void);           /* Stores the data, in empty servers. */
    operation *operations;
} stage;

extern stage *stages[STAGE_COUNT];
extern size_t stage_count;

#define STAGE(variants, open, fill)                                   \
    static stage this_stage = {__FILE__, variants, open, fill, NULL}; \
    __attribute__((constructor)) static void register_stage(void) {   \
        stage_register(&this_stage);                                  \
    }

/* call passes `out` as its result, which is of this kind. */
#define OPERATION(kind, call) NUMBERED_OPERATION(__COUNTER__, kind, #call, call, .drafts = false)
#define DRAFTING_OPERATION(kind, call) \
    NUMBERED_OPERATION(__COUNTER__, kind, #call, call, .drafts = true)
#define HOUSEKEEPING_OPERATION(kind, call) \
    NUMBERED_OPERATION(__COUNTER__, kind, #call, call, .keeps_house = true)
#define REFUSED_OPERATION(status, kind, call) \
    NUMBERED_OPERATION(__COUNTER__, kind, #call, call, .refusal = (status))

#define NUMBERED_OPERATION(...) DEFINE_OPERATION(__VA_ARGS__)
#define DEFINE_OPERATION(number, kind, code, call, ...)                        \
    static pat_op build_##number(void *out __attribute__((unused))) {          \
        return call;                                                           \
    }                                                                          \
    __attribute__((constructor)) static void register_##number(void) {         \
        static operation entry = {code, &(kind), build_##number, __VA_ARGS__}; \
        entry.next = this_stage.operations;                                    \
        this_stage.operations = &entry;                                        \
    }

/* For open(): yields a handle that lasts until stage_close(), or NULL if memory was out. */
#define HANDLE(type, ...)                                \
    __extension__({                                      \
        pat_error made_err = {.status = PAT_EPARTIAL};   \
        type *made = type##_new(__VA_ARGS__, &made_err); \
        stage_keep(made, &made_err, free_##type);        \
        made;                                            \
    })

/* Lets HANDLE() make this type. */
#define HANDLE_TYPE(type)                   \
    static void free_##type(void *handle) { \
        type##_free(handle);                \
    }

/* For fill(): runs op, which must succeed. */
void store(pat_op op);
void store_all(pat_op *ops, size_t count);

/* For fill(): gives a member of a sorted set the time 1. */
void backdate(const char *key, pat_str member);

/* Makes a new schedule a yearly one from 1970, so that its tick at FIRST_TICK is due. */
#define FIRST_TICK "31536000000"
pat_op backdate_schedule(const char *queue, const char *schedule);

/* For fill(): a different member for each index below MANY. */
enum { MANY = 200 };
pat_str member_at(size_t index);

void stage_register(stage *added);
void stage_keep(void *handle, const pat_error *err, void (*release)(void *handle));

/* Frees the handles, and returns how many could not be made. */
size_t stage_close(void);

/* Chooses the servers that stage_refill() uses. */
void stage_connect(const deployment *servers);
void stage_disconnect(void);

/* Empties the servers, and opens and fills a stage. */
void stage_refill(const stage *scene, size_t variant);

/* Sets a parameter on one primary, without a client: a managed service has no CONFIG. */
void stage_configure(const char *parameter, const char *value);

/* A number that grows with every write to the servers. */
int64_t stage_writes(void);

/* Says what is being tried, for the message of a DEMAND that fails. */
void trying(const char *format, ...) PRINTF_LIKE(1, 2);

#define DEMAND(condition) ((condition) ? (void)0 : demand_failed(PLACE(#condition), ""))
#define DEMAND_OF(err, condition) \
    ((condition) ? (void)0 : demand_failed(PLACE(#condition), (err)->message))

_Noreturn void demand_failed(source_place at, const char *detail);

/* err has a status, and one printable line unless that is PAT_OK. */
void demand_well_formed(const pat_error *err);

#endif
