/* A port on which a restorer or deputy listens, and the password that opens it. */
#ifndef PVMLB_MIGRATE_DOOR_H
#define PVMLB_MIGRATE_DOOR_H

#include "migrate/sys.h"

#include <netinet/in.h>

struct door {
    struct sockaddr_in address;
    uint64_t password[2];
};

/* Returns the socket, on which accept never waits; or -1. The address has only its port. */
int door_open(struct door *door);
/* Completes the address of a door that the other end of CONNECTION has opened. */
bool door_locate(struct door *door, int connection);
/* Connects the socket FD. Returns 0 or -errno. */
long door_knock(const struct door *door, int fd);
bool door_opens_to(const struct door *door, const uint64_t password[2]);

#endif
