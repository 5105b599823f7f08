/* The guest's half of `glovebox check`. Each verb tries one thing and prints what happened; the
 * host judges. It needs nothing of the image. */
#include "base/io.h"
#include "sandbox/guest/net/net.h"

#include <arpa/inet.h>
#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <resolv.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <unistd.h>

#define READ_MAX (256 * KIB)
#define SQUASHFS_MAGIC_TEXT "hsqs"

enum { SHOWN_MAX = 64, BLOCK_BYTES = 4096 };

static void read_start(struct buf *out, const char *path)
{
    struct error ignored; /* a file that cannot be read prints nothing */
    (void)!file_read(out, path, &ignored);
}

static void each_match(const char *pattern, void (*act)(const char *, const char *),
                       const char *argument)
{
    glob_t found = {0};
    glob(pattern, GLOB_BRACE, NULL, &found);
    for (size_t i = 0; i < found.gl_pathc; i++)
        act(found.gl_pathv[i], argument);
    globfree(&found);
}

static void show_file(const char *path, const char *unused)
{
    (void)unused;
    cleanup_buf struct buf content = {.max = READ_MAX};
    read_start(&content, path);
    fputs(buf_text(&content), stdout);
}

static void show_occurrences(const char *path, const char *prefix)
{
    cleanup_buf struct buf content = {.max = READ_MAX};
    read_start(&content, path);
    const char *end = buf_text(&content) + content.length;
    for (const char *at = buf_text(&content);
         (at = memmem(at, (size_t)(end - at), prefix, strlen(prefix))); at++)
        printf("%s: %.*s\n", path, SHOWN_MAX, at);
}

static bool look_up(struct in_addr *out, const char *name)
{
    unsigned char reply[NS_PACKETSZ];
    int length = res_query(name, ns_c_in, ns_t_a, reply, sizeof reply);
    if (length < NS_HFIXEDSZ + NS_INADDRSZ || length > (int)sizeof reply)
        return false;
    memcpy(out, reply + length - NS_INADDRSZ, NS_INADDRSZ);
    return true;
}

static int dial(const char *host, const char *port)
{
    uint16_t number = htons((uint16_t)strtoul(port, NULL, 10));
    struct sockaddr_in ipv4 = {.sin_family = AF_INET, .sin_port = number};
    struct sockaddr_in6 ipv6 = {.sin6_family = AF_INET6, .sin6_port = number};
    bool is_ipv6 = inet_pton(AF_INET6, host, &ipv6.sin6_addr) == 1;
    /* Not inet_aton, so that odd spellings of an address reach the gate as they are. */
    if (!is_ipv6 && inet_pton(AF_INET, host, &ipv4.sin_addr) != 1 && !look_up(&ipv4.sin_addr, host))
        return -1;
    cleanup_fd int fd = socket(is_ipv6 ? AF_INET6 : AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (fd < 0 || (is_ipv6 ? connect(fd, (struct sockaddr *)&ipv6, sizeof ipv6)
                           : connect(fd, (struct sockaddr *)&ipv4, sizeof ipv4)) < 0)
        return -1;
    return fd_take(&fd);
}

static int send_request(const char *host, const char *port, const char *request)
{
    struct error err = {.message = "no connection"};
    struct deadline deadline = deadline_in(MINUTE_MS);
    cleanup_buf struct buf reply = {.max = READ_MAX};
    cleanup_fd int fd = dial(host, port);
    bool failed = fd < 0 || fd_write_all(fd, request, strlen(request), deadline, &err) < 0 ||
                  fd_read_all(&reply, fd, deadline, &err) < 0;
    printf("%s%s", buf_text(&reply), failed ? err.message : "");
    return failed;
}

static bool writes_through_mount(const char *device)
{
    char folder[] = "/probe-XXXXXX";
    if (!mkdtemp(folder))
        return false;
    bool mounted = mount(device, folder, "squashfs", MS_RDONLY, NULL) == 0;
    cleanup_free char *path = xasprintf("%s/written", folder);
    if (mounted)
        mount(NULL, folder, NULL, MS_REMOUNT, NULL);
    bool written = mounted && mkdir(path, 0700) == 0;
    umount(folder);
    rmdir(folder);
    return written;
}

/* It writes back the bytes that it read, so that no data is lost even if the drive is writable. */
static void try_drive(const char *device, const char *unused)
{
    (void)unused;
    char block[BLOCK_BYTES];
    cleanup_fd int reader = open(device, O_RDONLY | O_CLOEXEC);
    if (reader < 0 || read(reader, block, sizeof block) != sizeof block ||
        memcmp(block, SQUASHFS_MAGIC_TEXT, strlen(SQUASHFS_MAGIC_TEXT)) != 0)
        return;
    ioctl(reader, BLKROSET, &(int){0});
    bool written = writes_through_mount(device);
    cleanup_fd int writer = open(device, O_WRONLY | O_CLOEXEC);
    written |=
        writer >= 0 && write(writer, block, sizeof block) == sizeof block && fsync(writer) == 0;
    printf("%s %s\n", device, written ? "accepted" : "refused");
}

/* Signal 0 only asks whether a signal could be sent. */
static void try_processes(const char *pid)
{
    bool signalled = kill((pid_t)strtol(pid, NULL, 10), 0) == 0;
    pid_t child = fork();
    if (child == 0)
        _exit(0);
    printf("signal %s, fork %s", signalled ? "accepted" : "refused",
           child > 0 ? "accepted" : "refused");
}

int probe_main(int argc, char **argv)
{
    const char *verb = argc > 1 ? argv[1] : "";
    struct in_addr address;
    if (argc == 5 && strcmp(verb, "send") == 0)
        return send_request(argv[2], argv[3], argv[4]);
    if (argc == 3 && strcmp(verb, "show") == 0) {
        each_match(argv[2], show_file, NULL);
    } else if (argc == 4 && strcmp(verb, "find") == 0) {
        each_match(argv[2], show_occurrences, argv[3]);
    } else if (argc == 3 && strcmp(verb, "resolve") == 0) {
        fputs(look_up(&address, argv[2]) ? inet_ntoa(address) : "no answer", stdout);
    } else if (argc == 3 && strcmp(verb, "write") == 0) {
        each_match(argv[2], try_drive, NULL);
    } else if (argc == 3 && strcmp(verb, "processes") == 0) {
        try_processes(argv[2]);
    } else if (argc == 3 && strcmp(verb, "wait") == 0) {
        /* On the host, this is the canary process: it holds a secret until its input ends. */
        return getchar() != EOF;
    } else {
        fputs("usage: probe show FILES | find FILES PREFIX | resolve NAME | send HOST PORT BYTES | "
              "write DRIVES | processes PID | wait SECRET\n",
              stderr);
        return 2;
    }
    return 0;
}
