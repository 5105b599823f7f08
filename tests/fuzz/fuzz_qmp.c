/* Whatever a compromised QEMU says on its monitor, while a VM is saved and while one is resumed. */
#include "base/io.h"
#include "base/task.h"
#include "sandbox/vm/files.h"
#include "sandbox/vm/qmp.h"
#include "tests/fuzz/fuzz.h"

#include <string.h>
#include <sys/socket.h>

/* All replies wait in the socket's buffer, as nothing else runs to send them. */
#define REPLIES_MAX (96 * KIB)

struct fake_qemu {
    int fd;
    struct machine machine;
};

/* Reads the commands away, which also closes a state stream that came with one. */
static void discard_commands(void *argument)
{
    const struct fake_qemu *qemu = argument;
    char commands[KIB];
    while (recv(qemu->fd, commands, sizeof commands, 0) > 0) {
    }
}

static void converse(const uint8_t *replies, size_t size, bool saves)
{
    struct fake_qemu qemu = {0};
    struct task *reader = NULL;
    struct error err = {0};
    cleanup_buf struct buf devices = {.max = KIB};
    fuzz_require(stream_pair(&qemu.machine.monitor_fd, &qemu.fd, &err) == 0 &&
                 send(qemu.fd, replies, size, 0) == (ssize_t)size &&
                 shutdown(qemu.fd, SHUT_WR) == 0 &&
                 task_start(&reader, discard_commands, &qemu, &err) == 0);
    int result =
        saves ? qmp_save(&devices, &qemu.machine, &err) : qmp_resume(&qemu.machine, &devices, &err);
    /* Success needs an event that says so; an escape can spell any letter of it. */
    fuzz_require(result == 0 ? memmem(replies, size, "completed", strlen("completed")) ||
                                   memchr(replies, '\\', size)
                             : err.message[0] != '\0');
    fd_close(&qemu.machine.monitor_fd);
    task_join(reader);
    fd_close(&qemu.fd);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    converse(data, SMALLER(size, REPLIES_MAX), true);
    converse(data, SMALLER(size, REPLIES_MAX), false);
    return 0;
}
