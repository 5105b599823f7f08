/* Reading and writing files without starting a program, which emulation makes slow. */
#include "base/io.h"
#include "sandbox/guest/agent.h"
#include "sandbox/guest/user.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/inotify.h>
#include <sys/stat.h>
#include <unistd.h>

static int take_path(const char **out, struct agent_request *request, struct error *err)
{
    struct wire_field path;
    if (request_field(&path, request, err) < 0)
        return -1;
    *out = path.bytes;
    return path.bytes[0] == '/' ? 0 : error_set(err, 0, "%s is not an absolute path", path.bytes);
}

/* A FIFO or a device could hold the agent for ever. */
static int open_regular(int *out, const char *path, int flags, struct error *err)
{
    struct stat st;
    if (stat(path, &st) == 0 && !S_ISREG(st.st_mode))
        return error_set(err, 0, "%s is %s", path,
                         S_ISDIR(st.st_mode) ? "a folder" : "not a regular file");
    *out = open(path, flags | O_NONBLOCK | O_NOCTTY | O_CLOEXEC, 0644);
    return *out < 0 ? error_set(err, errno, "%s", path) : 0;
}

int serve_read(struct agent *agent, struct agent_request *request, struct error *err)
{
    static char chunk[OUTPUT_CHUNK_MAX];
    const char *path;
    cleanup_fd int fd = -1;
    if (take_path(&path, request, err) < 0 || open_regular(&fd, path, O_RDONLY, err) < 0)
        return -1;
    for (size_t room = (size_t)request->value; !request->result;) {
        ssize_t got = read(fd, chunk, sizeof chunk);
        if (got <= 0)
            return got < 0 ? error_set(err, errno, "%s", path) : 0;
        size_t size = SMALLER((size_t)got, room);
        if (size && agent_send(agent, WIRE_STDOUT, 0, chunk, size, err) < 0)
            return -1;
        request->result = size < (size_t)got;
        room -= size;
    }
    return 0;
}

int serve_write(struct agent *agent, struct agent_request *request, struct error *err)
{
    const char *path;
    struct wire_field content;
    if (take_path(&path, request, err) < 0 || request_field(&content, request, err) < 0)
        return -1;
    cleanup_fd int fd = -1;
    user_set_file_access(agent->as_runner);
    folder_make_parents(path);
    int opened = open_regular(&fd, path, O_WRONLY | O_CREAT | O_TRUNC, err);
    user_set_file_access(false);
    if (opened < 0)
        return -1;
    if (fd_write_all(fd, content.bytes, content.length, deadline_in(SECOND_MS), err) < 0)
        return error_wrap(err, "%s", path);
    return 0;
}

/* The events are never read, so the answer stays 1 once there has been any. */
int serve_watch(struct agent *agent, struct agent_request *request, struct error *err)
{
    (void)agent, (void)err;
    static int events = -1;
    static bool has_missed;
    if (events < 0)
        events = inotify_init1(IN_CLOEXEC);
    for (struct wire_field path; wire_take(&path, &request->fields);)
        has_missed |= inotify_add_watch(events, path.bytes, IN_OPEN | IN_ONESHOT) < 0;
    request->result = has_missed || poll(&(struct pollfd){events, POLLIN, 0}, 1, 0) != 0;
    return 0;
}
