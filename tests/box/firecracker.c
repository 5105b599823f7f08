/* Stands in for Firecracker and its guest, in the real jail. It opens what the configuration names
 * and dials as Firecracker does. Then it answers commands by their text, some of them wrongly. */
#include "base/io.h"
#include "base/json.h"
#include "base/text.h"
#include "sandbox/wire/wire.h"

#include <elf.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <unistd.h>

static struct error err;

static void require(bool condition, const char *what)
{
    if (condition)
        return;
    fprintf(stderr, "stand-in: cannot %s\n", what);
    _exit(1);
}

static int socket_at(const char *path, bool listens)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    const struct sockaddr *at = (const struct sockaddr *)&address;
    snprintf(address.sun_path, sizeof address.sun_path, "%s", path);
    cleanup_fd int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    bool done = fd >= 0 && (listens ? bind(fd, at, sizeof address) == 0 && listen(fd, 1) == 0
                                    : connect(fd, at, sizeof address) == 0);
    return done ? fd_take(&fd) : -1;
}

static bool starts_with(const json_t *object, const char *key, int flags, const char *magic)
{
    char start[8] = {0};
    cleanup_fd int fd = open(text_or(json_text_at(object, key), ""), flags | O_CLOEXEC);
    return read(fd, start, sizeof start - 1) > 0 && text_starts_with(start, magic);
}

static int boot(const json_t *config)
{
    require(starts_with(config, "boot-source.kernel_image_path", O_RDONLY, ELFMAG),
            "load the kernel");
    require(starts_with(config, "boot-source.initrd_path", O_RDONLY, "070701"),
            "load the initramfs");
    size_t i;
    const json_t *drive;
    json_array_foreach (json_at(config, "drives"), i, drive) {
        int flags = json_true_at(drive, "is_read_only") ? O_RDONLY : O_RDWR;
        require(starts_with(drive, "path_on_host", flags, i == 0 ? "hsqs" : ""), "open a drive");
    }
    const char *path = json_text_at(config, "vsock.uds_path");
    require(socket_at(path, true) >= 0, "listen");
    require(syscall(SYS_tkill, gettid(), 0) == 0, "signal a thread");
    cleanup_free char *control = xasprintf("%s_%d", path, WIRE_PORT_CONTROL);
    cleanup_free char *egress = xasprintf("%s_%d", path, WIRE_PORT_EGRESS);
    int control_fd = socket_at(control, false);
    require(control_fd >= 0 && socket_at(egress, false) >= 0, "connect");
    return control_fd;
}

static void reply(int fd, enum wire_type type, int64_t value, const char *text)
{
    require(wire_send(fd, type, value, text, strlen(text), deadline_in(MINUTE_MS), &err) == 0,
            "reply");
}

static void obey(int fd, const struct buf *request, const struct buf *config)
{
    const char *script = "";
    struct wire_field rest = {request->data, request->length};
    struct wire_field field = {0};
    while (wire_take(&field, &rest)) {
    }
    for (rest = field; wire_take(&field, &rest);)
        script = field.bytes;

    struct wire_header huge = {WIRE_STDOUT, UINT32_MAX, 0};
    if (text_equal(script, "configuration"))
        reply(fd, WIRE_STDOUT, 0, buf_text(config));
    if (text_equal(script, "huge frame"))
        require(write(fd, &huge, sizeof huge) > 0, "reply");
    if (text_equal(script, "request"))
        reply(fd, WIRE_RUN, 0, "");
    if (text_starts_with(script, "/"))
        reply(fd, WIRE_DONE, socket_at(script, false) < 0, "");
    else
        reply(fd, WIRE_DONE, text_equal(script, "exit 256") ? 256 : 0, "");
}

int main(int argc, char **argv)
{
    struct buf text = {.max = MIB};
    json_t *config = NULL;
    require(argc == 4 && text_equal(argv[1], "--no-api") && text_equal(argv[2], "--config-file") &&
                file_read(&text, argv[3], &err) == 0 &&
                json_parse(&config, text.data, text.length, &err) == 0,
            "read the configuration");
    int fd = boot(config);
    reply(fd, WIRE_DONE, 0, "");
    struct buf request = {.max = WIRE_REQUEST_MAX};
    for (struct wire_header header;
         wire_receive(&header, &request, fd, deadline_in(MINUTE_MS), &err) == 0;) {
        if (header.type == WIRE_READ)
            reply(fd, WIRE_STDOUT, 0, "more than was asked for");
        if (header.type == WIRE_RUN)
            obey(fd, &request, &text);
        else
            reply(fd, WIRE_DONE, 0, "");
    }
    _exit(0);
}
