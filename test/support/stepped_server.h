/* stepped_server - a real server whose wall clock a test can set forwards and back. */
#ifndef SUPPORT_STEPPED_SERVER_H
#define SUPPORT_STEPPED_SERVER_H

#include "server.h"

typedef struct {
    server *server; /* Free it with server_free(). */
    _Atomic int64_t *offset_us;
} stepped_server;

/* Its clock starts out right. config may be NULL. */
stepped_server stepped_server_start(const char *config);

/* From now on its clock is so far ahead of the real one, or behind if negative. 0 corrects it. */
void stepped_server_set_offset(const stepped_server *self, int64_t offset_ms);

#endif
