#include "client/cli/bench/pbx.h"

#include <errno.h>
#include <netdb.h>
#include <netinet/tcp.h>
#include <string.h>
#include <unistd.h>

#include "common/base/memory.h"
#include "common/settings/endpoint.h"

enum {
    TYPE_UUID = 0x01,
    TYPE_AUDIO = 0x10,
    MESSAGE_SAMPLES = 16384,
    CONNECT_SECONDS = 5
};

bool pbx_init(Pbx *pbx, const char *name, Error *error)
{
    Endpoint server;
    if (!endpoints_parse(name, NULL, &server, 1, &(size_t){0}, error))
        return false;
    const struct addrinfo hints = {.ai_socktype = SOCK_STREAM, .ai_flags = AI_NUMERICSERV};
    struct addrinfo *found;
    const int code = getaddrinfo(server.host, server.port, &hints, &found);
    if (code != 0)
        return error_set(error, "cannot find %s: %s", name, gai_strerror(code));
    *pbx = (Pbx){.name = name, .address_size = found->ai_addrlen};
    memcpy(&pbx->address, found->ai_addr, found->ai_addrlen);
    freeaddrinfo(found);
    return true;
}

static bool send_message(int fd, uint8_t type, const void *payload, size_t size)
{
    uint8_t header[] = {type, (uint8_t)(size >> 8), (uint8_t)size};
    struct iovec parts[] = {{header, sizeof header}, {(void *)payload, size}};
    return sendmsg(fd, &(struct msghdr){.msg_iov = parts, .msg_iovlen = COUNT_OF(parts)},
                   MSG_DONTWAIT | MSG_NOSIGNAL) == (ssize_t)(sizeof header + size);
}

int pbx_dial(const Pbx *pbx, char uuid_text[UUID_STR_LEN], Error *error)
{
    uuid_t uuid;
    uuid_generate_random(uuid);
    uuid_unparse(uuid, uuid_text);
    const struct timeval patience = {.tv_sec = CONNECT_SECONDS};
    const int fd = socket(pbx->address.ss_family, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (fd >= 0 && setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int)) == 0 &&
        setsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof patience) == 0 &&
        connect(fd, (const struct sockaddr *)&pbx->address, pbx->address_size) == 0 &&
        send_message(fd, TYPE_UUID, uuid, sizeof uuid))
        return fd;
    error_format(error, "cannot reach AudioSocket at %s: %s", pbx->name,
                 strerror(errno == EINPROGRESS ? ETIMEDOUT : errno));
    if (fd >= 0)
        close(fd);
    return -1;
}

bool pbx_send(int fd, const int16_t *samples, size_t count)
{
    bool sent = true;
    for (size_t done = 0; sent && done < count; done += MESSAGE_SAMPLES)
        sent = send_message(fd, TYPE_AUDIO, samples + done,
                            MIN(count - done, MESSAGE_SAMPLES) * sizeof *samples);
    return sent;
}
