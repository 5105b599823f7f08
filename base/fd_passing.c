#include "base/fd_passing.h"

#include <stdbool.h>
#include <string.h>
#include <sys/socket.h>

union control {
    struct cmsghdr header;
    char space[CMSG_SPACE(sizeof(int))];
};

static struct msghdr message_of(struct iovec *bytes, union control *control, bool with_fd)
{
    return (struct msghdr){.msg_iov = bytes,
                           .msg_iovlen = 1,
                           .msg_control = with_fd ? control : NULL,
                           .msg_controllen = with_fd ? sizeof *control : 0};
}

ssize_t fd_passing_send(int socket, const void *bytes, size_t length, int fd)
{
    union control control = {.space = {0}};
    control.header = (struct cmsghdr){
        .cmsg_len = CMSG_LEN(sizeof fd), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS};
    memcpy(control.space + CMSG_LEN(0), &fd, sizeof fd);
    struct msghdr message = message_of(&(struct iovec){(void *)bytes, length}, &control, fd >= 0);
    return sendmsg(socket, &message, MSG_DONTWAIT | MSG_NOSIGNAL);
}

ssize_t fd_passing_receive(int socket, void *bytes, size_t length, int *fd)
{
    union control control = {.space = {0}};
    struct msghdr message = message_of(&(struct iovec){bytes, length}, &control, fd != NULL);
    ssize_t got = recvmsg(socket, &message, MSG_DONTWAIT | MSG_CMSG_CLOEXEC);
    if (got > 0 && fd && message.msg_controllen && control.header.cmsg_type == SCM_RIGHTS)
        memcpy(fd, control.space + CMSG_LEN(0), sizeof *fd);
    return got;
}
