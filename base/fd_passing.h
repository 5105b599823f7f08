/* Descriptors over a Unix stream socket. Neither call waits, and both return as send(2) does. */
#pragma once

#include <sys/types.h>

/* Sends a copy of `fd` along, unless that is -1. */
ssize_t fd_passing_send(int socket, const void *bytes, size_t length, int fd);
/* Gives the caller a descriptor that came along, and else leaves `*fd` alone. If `fd` is NULL, the
 * kernel discards it. */
ssize_t fd_passing_receive(int socket, void *bytes, size_t length, int *fd);
