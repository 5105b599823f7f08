/* Stands in for a Firecracker that has been taken over, and for its guest, in the real jail. It
 * starts as Firecracker does. Then it answers commands by their text, some of them wrongly. */
#include "base/io.h"
#include "base/json.h"
#include "base/text.h"
#include "sandbox/wire/wire.h"

#include <pthread.h>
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

static int accept_and_say(int listener, const char *answer)
{
    char request[KIB];
    int fd = accept4(listener, NULL, NULL, SOCK_CLOEXEC);
    require(read(fd, request, sizeof request) > 0 && dprintf(fd, "%s", answer) > 0, "accept");
    return fd;
}

/* Returns the control stream. */
static int boot(const char *api_path, const json_t *config)
{
    int listener = socket_at(json_text_at(config, "vsock.uds_path"), true);
    int api = socket_at(api_path, true);
    require(listener >= 0 && api >= 0, "listen");
    /* The first connection only looks whether we listen. */
    close(accept4(api, NULL, NULL, SOCK_CLOEXEC));
    accept_and_say(api, "HTTP/1.1 204 \r\n\r\n");
    int control_fd = accept_and_say(listener, "OK 1\n");
    accept_and_say(listener, "OK 1\n");
    return control_fd;
}

static void *signal_main_thread(void *worked)
{
    *(bool *)worked = syscall(SYS_tkill, getpid(), 0) == 0;
    return NULL;
}

/* Whether what the script names could be done. */
static bool attempt(const char *script)
{
    bool worked = false;
    pthread_t thread;
    if (text_starts_with(script, "/"))
        return socket_at(script, false) >= 0;
    if (text_equal(script, "new socket"))
        return socket(AF_UNIX, SOCK_STREAM, 0) >= 0;
    if (text_equal(script, "signal parent"))
        return syscall(SYS_tkill, getppid(), 0) == 0;
    if (!text_equal(script, "signal thread"))
        return true;
    return pthread_create(&thread, NULL, signal_main_thread, &worked) == 0 &&
           pthread_join(thread, NULL) == 0 && worked;
}

static void reply(int fd, enum wire_type type, int64_t value, const char *text)
{
    require(wire_send(fd, type, value, text, strlen(text), deadline_in(MINUTE_MS), &err) == 0,
            "reply");
}

static void answer_command(int fd, const struct buf *request, const struct buf *config)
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
    reply(fd, WIRE_DONE, text_equal(script, "exit 256") ? 256 : !attempt(script), "");
}

int main(int argc, char **argv)
{
    struct buf text = {.max = MIB};
    json_t *config = NULL;
    require(argc == 7 && file_read(&text, argv[6], &err) == 0 &&
                json_parse(&config, text.data, text.length, &err) == 0,
            "read the configuration");
    int fd = boot(argv[4], config);
    reply(fd, WIRE_DONE, 0, "");
    struct buf request = {.max = WIRE_REQUEST_MAX};
    for (struct wire_header header;
         wire_receive(&header, &request, fd, deadline_in(MINUTE_MS), &err) == 0;) {
        if (header.type == WIRE_READ)
            reply(fd, WIRE_STDOUT, 0, "more than was asked for");
        if (header.type == WIRE_RUN)
            answer_command(fd, &request, &text);
        else
            reply(fd, WIRE_DONE, 0, "");
    }
    _exit(0);
}
