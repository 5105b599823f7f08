#include "runner/project/detect/protocol.h"

#include "base/io.h"

int detect_send(int fd, enum detect_message kind, const char *bytes, size_t length,
                struct deadline deadline, struct error *err)
{
    uint32_t header[] = {kind, (uint32_t)length};
    if (fd_write_all(fd, header, sizeof header, deadline, err) < 0)
        return -1;
    return fd_write_all(fd, bytes, length, deadline, err);
}

int detect_receive(uint32_t *kind, struct buf *out, int fd, struct deadline deadline,
                   struct error *err)
{
    uint32_t header[2];
    if (fd_read_exact(fd, header, sizeof header, deadline, err) < 0)
        return -1;
    if (header[1] > DETECT_MESSAGE_MAX)
        return error_set(err, 0, "a message has more than %zu MiB", DETECT_MESSAGE_MAX / MIB);
    cleanup_free char *bytes = xmalloc((size_t)header[1] + 1);
    if (fd_read_exact(fd, bytes, header[1], deadline, err) < 0)
        return -1;
    *kind = header[0];
    buf_add(out, bytes, header[1]);
    return 0;
}
