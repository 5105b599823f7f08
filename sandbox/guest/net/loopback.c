#include "sandbox/guest/net/loopback.h"

#include "base/io.h"
#include "sandbox/guest/net/resolver.h"

#include <arpa/inet.h>
#include <arpa/nameser.h>
#include <errno.h>
#include <linux/rtnetlink.h>
#include <net/if.h>
#include <netinet/tcp.h>
#include <string.h>
#include <sys/ioctl.h>

enum { LOOPBACK_INDEX = 1, BACKLOG = 4096 };

/* ip route add local default dev lo */
static int route_all(unsigned char family, struct error *err)
{
    struct {
        struct nlmsghdr header;
        struct rtmsg route;
        struct rtattr attribute;
        int device;
    } request = {
        .header = {.nlmsg_len = sizeof request,
                   .nlmsg_type = RTM_NEWROUTE,
                   .nlmsg_flags = NLM_F_REQUEST | NLM_F_CREATE | NLM_F_ACK},
        .route = {.rtm_family = family,
                  .rtm_table = RT_TABLE_LOCAL,
                  .rtm_protocol = RTPROT_BOOT,
                  .rtm_scope = RT_SCOPE_HOST,
                  .rtm_type = RTN_LOCAL},
        .attribute = {.rta_len = RTA_LENGTH(sizeof(int)), .rta_type = RTA_OIF},
        .device = LOOPBACK_INDEX,
    };
    struct {
        struct nlmsghdr header;
        struct nlmsgerr result;
    } reply;
    cleanup_fd int fd = socket(AF_NETLINK, SOCK_RAW | SOCK_CLOEXEC, NETLINK_ROUTE);
    if (fd < 0 || send(fd, &request, sizeof request, 0) < 0 ||
        recv(fd, &reply, sizeof reply, 0) < 0)
        return error_set(err, errno, "ask for a route");
    return reply.result.error ? error_set(err, -reply.result.error, "add a route") : 0;
}

int loopback_configure(struct error *err)
{
    struct ifreq up = {.ifr_name = "lo", .ifr_flags = IFF_UP | IFF_LOOPBACK};
    /* With only 127.0.0.1, getaddrinfo's AI_ADDRCONFIG would decide that there is no IPv4. */
    struct ifreq alias = {.ifr_name = "lo:0"};
    struct sockaddr_in own = {.sin_family = AF_INET, .sin_addr = {inet_addr(RESOLVER_OWN_ADDRESS)}};
    memcpy(&alias.ifr_addr, &own, sizeof own);

    cleanup_fd int fd = socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    if (fd < 0 || ioctl(fd, SIOCSIFFLAGS, &up) < 0 || ioctl(fd, SIOCSIFADDR, &alias) < 0)
        return error_set(err, errno, "bring up loopback");
    struct error without_ipv6; /* then IPv6 literals are unreachable, which is safe */
    (void)route_all(AF_INET6, &without_ipv6);
    return route_all(AF_INET, err);
}

int loopback_listen(uint16_t port, struct error *err)
{
    const int type = SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC;
    const int on = 1;
    struct sockaddr_in6 both = {.sin6_family = AF_INET6, .sin6_port = htons(port)};
    struct sockaddr_in ipv4 = {.sin_family = AF_INET, .sin_port = htons(port)};
    cleanup_fd int fd = socket(AF_INET6, type, 0);
    bool has_ipv6 = fd >= 0;
    if (!has_ipv6)
        fd = socket(AF_INET, type, 0);
    /* FREEBIND lets IPv6 answer from an address that is local only by route. */
    if (fd < 0 || setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on) < 0 ||
        setsockopt(fd, IPPROTO_IP, IP_FREEBIND, &on, sizeof on) < 0 ||
        setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on) < 0 ||
        (has_ipv6 ? bind(fd, (struct sockaddr *)&both, sizeof both)
                  : bind(fd, (struct sockaddr *)&ipv4, sizeof ipv4)) < 0 ||
        listen(fd, BACKLOG) < 0)
        return error_set(err, errno, "listen on port %u", port);
    return fd_take(&fd);
}

int loopback_bind_resolver(struct error *err)
{
    struct sockaddr_in address = {.sin_family = AF_INET,
                                  .sin_port = htons(NS_DEFAULTPORT),
                                  .sin_addr = {inet_addr(RESOLVER_ADDRESS)}};
    cleanup_fd int fd = socket(AF_INET, SOCK_DGRAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (fd < 0 || bind(fd, (struct sockaddr *)&address, sizeof address) < 0)
        return error_set(err, errno, "start the resolver");
    return fd_take(&fd);
}
