/* severer FILE MILLISECONDS PID...
 *
 * Resets the links of deputies, at seeded random times that are at most MILLISECONDS apart, until FILE
 * exists. Prints how often it did. */
#include "tests/programs/support.h"

#include <sys/select.h>
#include <sys/socket.h>
#include <sys/syscall.h>

/* A deputy's links and doors are its highest descriptors. */
enum { DEPUTY_FDS = 4 };

static bool sever(pid_t pid, int fd)
{
    struct sockaddr address = {0};
    int process = (int)syscall(SYS_pidfd_open, pid, 0);
    int copy = (int)syscall(SYS_pidfd_getfd, process, fd, 0);
    bool is_reset = getpeername(copy, &address, &(socklen_t){sizeof address}) == 0 &&
                    connect(copy, &(struct sockaddr){AF_UNSPEC}, sizeof address) == 0;
    close(copy);
    close(process);
    return is_reset;
}

int main(int argc, char **argv)
{
    REQUIRE(argc > 3);
    unsigned seed = 1;
    int resets = 0;
    long longest_us = strtol(argv[2], NULL, 10) * 1000;
    do {
        pid_t pid = (pid_t)strtol(argv[3 + rand_r(&seed) % (argc - 3)], NULL, 10);
        for (int fd = FD_SETSIZE - DEPUTY_FDS; fd < FD_SETSIZE; fd++)
            resets += sever(pid, fd);
    } while (access(argv[1], F_OK) != 0 && usleep((useconds_t)(rand_r(&seed) % longest_us)) == 0);
    printf("%d\n", resets);
    return 0;
}
