#include "engine/net/socket.h"

#include <errno.h>
#include <fcntl.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/time.h>
#include <unistd.h>
#include <uv.h>

enum { KEEPALIVE_IDLE_S = 15, KEEPALIVE_INTERVAL_S = 5, KEEPALIVE_PROBES = 3 };

static void set_option(int fd, int level, int option, int value) {
    (void)setsockopt(fd, level, option, &value, sizeof value);
}

static int close_with_errno(int fd) {
    const int error = errno;
    close(fd);
    return -error;
}

int pat__above_standard_streams(int fd) {
    if (fd < 0 || fd > STDERR_FILENO)
        return fd < 0 ? -errno : fd;
    const int higher = fcntl(fd, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    if (higher < 0)
        return close_with_errno(fd);
    close(fd);
    return higher;
}

int pat__socket_open(const struct sockaddr *address, socklen_t length) {
    const int fd = pat__above_standard_streams(
        socket(address->sa_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0));
    if (fd < 0)
        return fd;
    if (address->sa_family != AF_UNIX) {
        set_option(fd, IPPROTO_TCP, TCP_NODELAY, 1);
        set_option(fd, SOL_SOCKET, SO_KEEPALIVE, 1);
#ifdef TCP_KEEPIDLE
        set_option(fd, IPPROTO_TCP, TCP_KEEPIDLE, KEEPALIVE_IDLE_S);
        set_option(fd, IPPROTO_TCP, TCP_KEEPINTVL, KEEPALIVE_INTERVAL_S);
        set_option(fd, IPPROTO_TCP, TCP_KEEPCNT, KEEPALIVE_PROBES);
#endif
    }
    if (connect(fd, address, length) < 0 && errno != EINPROGRESS && errno != EINTR)
        return close_with_errno(fd);
    return fd;
}

int pat__socket_connect_result(int fd) {
    struct pollfd watch = {.fd = fd, .events = POLLOUT};
    int error = 0;
    socklen_t size = sizeof error;
    if (poll(&watch, 1, 0) <= 0)
        return EINPROGRESS;
    return getsockopt(fd, SOL_SOCKET, SO_ERROR, &error, &size) < 0 ? errno : error;
}

static pat__io outcome(ssize_t moved, size_t *size, pat__io if_blocked) {
    *size = moved > 0 ? (size_t)moved : 0;
    if (moved > 0)
        return PAT__IO_DONE;
    if (moved == 0)
        errno = 0;
    return errno == EAGAIN || errno == EINTR ? if_blocked : PAT__IO_FAILED;
}

pat__io pat__socket_read(int fd, char *bytes, size_t *size, bool wait) {
    return outcome(recv(fd, bytes, *size, wait ? 0 : MSG_DONTWAIT), size, PAT__IO_NEEDS_READ);
}

pat__io pat__socket_write(int fd, const char *bytes, size_t *size) {
    return outcome(send(fd, bytes, *size, MSG_NOSIGNAL | MSG_DONTWAIT), size, PAT__IO_NEEDS_WRITE);
}

bool pat__socket_allow_waiting(int fd, int ms) {
    const struct timeval timeout = {.tv_usec = (suseconds_t)ms * 1000};
    return setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &timeout, sizeof timeout) == 0 &&
           fcntl(fd, F_SETFL, 0) == 0;
}

const char *pat__socket_error_text(int error, char *text, size_t size) {
    return error == 0 ? "the server closed the connection" : uv_strerror_r(-error, text, size);
}

void pat__socket_close(int fd) {
    shutdown(fd, SHUT_RDWR); /* A forked child may still hold a copy. */
    close(fd);
}
