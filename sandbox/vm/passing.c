#include "sandbox/vm/passing.h"

#include <errno.h>
#include <string.h>
#include <sys/socket.h>

union control {
    struct cmsghdr header;
    char space[CMSG_SPACE(sizeof(int))];
};

static struct msghdr message_of(struct iovec *bytes, union control *control)
{
    return (struct msghdr){.msg_iov = bytes,
                           .msg_iovlen = 1,
                           .msg_control = control,
                           .msg_controllen = sizeof *control};
}

int passing_send(int socket, const void *bytes, size_t length, int fd, struct error *err)
{
    union control control = {.space = {0}};
    control.header = (struct cmsghdr){
        .cmsg_len = CMSG_LEN(sizeof fd), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS};
    memcpy(control.space + CMSG_LEN(0), &fd, sizeof fd);
    struct msghdr message = message_of(&(struct iovec){(void *)bytes, length}, &control);
    if (sendmsg(socket, &message, MSG_NOSIGNAL) != (ssize_t)length)
        return error_set(err, errno, "pass a descriptor");
    return 0;
}

int passing_receive(int *fd, struct buf *otherwise, int socket, struct deadline deadline,
                    struct error *err)
{
    char byte;
    union control control = {.space = {0}};
    struct msghdr message = message_of(&(struct iovec){&byte, 1}, &control);
    if (wait_for_fd(socket, POLLIN, deadline, err) < 0)
        return -1;
    ssize_t got = recvmsg(socket, &message, MSG_CMSG_CLOEXEC);
    if (got <= 0)
        return error_set(err, got < 0 ? errno : EPIPE, "receive a descriptor");
    if (message.msg_controllen && control.header.cmsg_type == SCM_RIGHTS)
        memcpy(fd, control.space + CMSG_LEN(0), sizeof *fd);
    else
        buf_add_char(otherwise, byte);
    return 0;
}
