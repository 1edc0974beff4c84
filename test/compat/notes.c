#include "sample.h"

void note(const char *name, const char *value) {
    server_do(db_owner(S("notes")), "HSET notes %s %s", name, value);
}

pat_str noted(const char *name) {
    return pat_cstr(server_text(db_owner(S("notes")), "HGET notes %s", name));
}

pat_lease lease_of(const char *name) {
    pat_lease lease = {0};
    (void)snprintf(lease.owner, sizeof lease.owner, "%s", noted(name).ptr);
    return lease;
}
