/* Non-blocking sockets. hiredis does not open ours: its sockets would be inherited across exec, may
 * lack TCP_NODELAY, and raise SIGPIPE. */
#ifndef PAT__SOCKET_H
#define PAT__SOCKET_H

#include "patterns/core.h"

#include <sys/socket.h>

/* How a transfer went, for plain and TLS sockets alike. */
typedef enum { PAT__IO_DONE, PAT__IO_NEEDS_READ, PAT__IO_NEEDS_WRITE, PAT__IO_FAILED } pat__io;

/* Takes the result of a call that opens a descriptor, and moves it off 0, 1 and 2, which the
 * application may print to or replace. Returns the descriptor, or a negated errno. */
int pat__above_standard_streams(int fd);

/* Begins to connect. Returns the descriptor, or a negated errno. */
int pat__socket_open(const struct sockaddr *address, socklen_t length);

/* 0 once connected, EINPROGRESS until then, or why it failed. */
int pat__socket_connect_result(int fd);

/* Move up to *size bytes and set *size to how many. After PAT__IO_FAILED errno says why, and is 0
 * if the peer just closed. */
pat__io pat__socket_read(int fd, char *bytes, size_t *size, bool wait);
pat__io pat__socket_write(int fd, const char *bytes, size_t *size);

/* From now on a read with wait set blocks for up to ms. Nothing else blocks. Returns false if that
 * cannot be arranged. */
bool pat__socket_allow_waiting(int fd, int ms);

/* The text for an errno, 0 included. */
const char *pat__socket_error_text(int error, char *text, size_t size);

void pat__socket_close(int fd);

#endif
