#include "migrate/door.h"

#include <sys/socket.h>

int door_open(struct door *door)
{
    *door = (struct door){0};
    socklen_t size = sizeof door->address;
    int fd = (int)SYS(socket, AF_INET, SOCK_STREAM | SOCK_NONBLOCK);
    if (SYS(listen, fd, SOMAXCONN) == 0 && SYS(getsockname, fd, &door->address, &size) == 0 &&
        SYS(getrandom, door->password, sizeof door->password) == sizeof door->password)
        return fd;
    SYS(close, fd);
    return -1;
}

bool door_locate(struct door *door, int connection)
{
    struct sockaddr_in peer = {0};
    socklen_t size = sizeof peer;
    bool is_connected = SYS(getpeername, connection, &peer, &size) == 0;
    door->address.sin_addr = peer.sin_addr;
    return is_connected;
}

long door_knock(const struct door *door, int fd)
{
    long result = -EINTR;
    while (result == -EINTR)
        result = SYS(connect, fd, &door->address, sizeof door->address);
    return result;
}

bool door_opens_to(const struct door *door, const uint64_t password[2])
{
    return ((password[0] ^ door->password[0]) | (password[1] ^ door->password[1])) == 0;
}
