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

/* ip route add local default dev lo table TABLE src SOURCE */
static int route_all(unsigned char family, unsigned char table, const char *source,
                     struct error *err)
{
    size_t source_size = family == AF_INET ? sizeof(struct in_addr) : sizeof(struct in6_addr);
    struct {
        struct nlmsghdr header;
        struct rtmsg route;
        struct rtattr device_attribute;
        int device;
        struct rtattr source_attribute;
        struct in6_addr source;
    } request = {
        .header = {.nlmsg_len = (uint32_t)(sizeof request - sizeof request.source + source_size),
                   .nlmsg_type = RTM_NEWROUTE,
                   .nlmsg_flags = NLM_F_REQUEST | NLM_F_CREATE | NLM_F_ACK},
        .route = {.rtm_family = family,
                  .rtm_table = table,
                  .rtm_protocol = RTPROT_BOOT,
                  .rtm_scope = RT_SCOPE_HOST,
                  .rtm_type = RTN_LOCAL},
        .device_attribute = {.rta_len = RTA_LENGTH(sizeof(int)), .rta_type = RTA_OIF},
        .device = LOOPBACK_INDEX,
        .source_attribute = {.rta_len = (uint16_t)RTA_LENGTH(source_size), .rta_type = RTA_PREFSRC},
    };
    inet_pton(family, source, &request.source);
    struct {
        struct nlmsghdr header;
        struct nlmsgerr result;
    } reply;
    cleanup_fd int fd = socket(AF_NETLINK, SOCK_RAW | SOCK_CLOEXEC, NETLINK_ROUTE);
    if (fd < 0 || send(fd, &request, request.header.nlmsg_len, 0) < 0 ||
        recv(fd, &reply, sizeof reply, 0) < 0)
        return error_set(err, errno, "ask for a route");
    return reply.result.error ? error_set(err, -reply.result.error, "add a route") : 0;
}

int loopback_configure(struct error *err)
{
    struct ifreq up = {.ifr_name = "lo", .ifr_flags = IFF_UP | IFF_LOOPBACK};
    /* With only 127.0.0.1, getaddrinfo's AI_ADDRCONFIG would decide that there is no IPv4. */
    struct ifreq alias = {.ifr_name = "lo:0"};
    struct sockaddr_in own = {.sin_family = AF_INET, .sin_addr = {inet_addr(GUEST_ADDRESS)}};
    memcpy(&alias.ifr_addr, &own, sizeof own);

    cleanup_fd int fd = socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    if (fd < 0 || ioctl(fd, SIOCSIFFLAGS, &up) < 0 || ioctl(fd, SIOCSIFADDR, &alias) < 0)
        return error_set(err, errno, "bring up loopback");
    struct error without_ipv6; /* then IPv6 literals are unreachable, which is safe */
    (void)route_all(AF_INET6, RT_TABLE_LOCAL, "::1", &without_ipv6);
    /* This table is consulted last, so the routes to containers win. */
    return route_all(AF_INET, RT_TABLE_DEFAULT, GUEST_ADDRESS, err);
}

int loopback_listen(const char *address, uint16_t port, struct error *err)
{
    const int on = 1;
    struct sockaddr_in6 local = {.sin6_family = AF_INET6, .sin6_port = htons(port)};
    inet_pton(AF_INET6, address, &local.sin6_addr);
    cleanup_fd int fd = socket(AF_INET6, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    /* TRANSPARENT lets it answer from an address that is local only by route. */
    if (fd < 0 || setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on) < 0 ||
        setsockopt(fd, IPPROTO_IP, IP_TRANSPARENT, &on, sizeof on) < 0 ||
        setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on) < 0 ||
        bind(fd, (struct sockaddr *)&local, sizeof local) < 0 || listen(fd, BACKLOG) < 0)
        return error_set(err, errno, "listen on port %u", port);
    return fd_take(&fd);
}

int loopback_bind_resolver(struct error *err)
{
    struct sockaddr_in address = {.sin_family = AF_INET,
                                  .sin_port = htons(NS_DEFAULTPORT),
                                  .sin_addr = {inet_addr(GUEST_ADDRESS)}};
    cleanup_fd int fd = socket(AF_INET, SOCK_DGRAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (fd < 0 || bind(fd, (struct sockaddr *)&address, sizeof address) < 0)
        return error_set(err, errno, "start the resolver");
    return fd_take(&fd);
}
