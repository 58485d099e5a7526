/* relay INTERFACE INTERFACE DELAY_MS LOSS_PERCENT: a bad cable between two interfaces, for kernels without
 * netem. Writes all that it passes on to standard output. */
#include "tests/programs/support.h"

#include <arpa/inet.h>
#include <linux/if_ether.h>
#include <linux/if_packet.h>
#include <net/if.h>
#include <poll.h>
#include <sys/queue.h>

struct packet {
    STAILQ_ENTRY(packet) link;
    double due_s;
    int to;
    size_t bytes;
    char data[];
};

static STAILQ_HEAD(, packet) queue = STAILQ_HEAD_INITIALIZER(queue);

static int open_end(const char *name)
{
    struct sockaddr_ll address = {
        .sll_family = AF_PACKET, .sll_protocol = htons(ETH_P_ALL), .sll_ifindex = (int)if_nametoindex(name)};
    int fd = socket(AF_PACKET, SOCK_RAW, 0);
    /* The header says which checksums are yet to be made. */
    REQUIRE(setsockopt(fd, SOL_PACKET, PACKET_VNET_HDR, &(int){1}, sizeof(int)) == 0 &&
            setsockopt(fd, SOL_PACKET, PACKET_IGNORE_OUTGOING, &(int){1}, sizeof(int)) == 0 &&
            setsockopt(fd, SOL_SOCKET, SO_RCVBUF, &(int){16 << 20}, sizeof(int)) == 0 &&
            address.sll_ifindex && bind(fd, (struct sockaddr *)&address, sizeof address) == 0);
    return fd;
}

static void receive(int from, int to, double delay_s, double loss)
{
    static char data[1 << 17];
    ssize_t bytes = recv(from, data, sizeof data, 0);
    if (bytes <= 0 || drand48() < loss)
        return;
    struct packet *packet = malloc(sizeof *packet + (size_t)bytes);
    REQUIRE(packet);
    *packet = (struct packet){.due_s = seconds_on(CLOCK_MONOTONIC) + delay_s, to, (size_t)bytes};
    memcpy(packet->data, data, packet->bytes);
    STAILQ_INSERT_TAIL(&queue, packet, link);
}

static void send_what_is_due(void)
{
    for (struct packet *packet = NULL;
         (packet = STAILQ_FIRST(&queue)) && packet->due_s <= seconds_on(CLOCK_MONOTONIC); free(packet)) {
        STAILQ_REMOVE_HEAD(&queue, link);
        REQUIRE(write(STDOUT_FILENO, packet->data, packet->bytes) > 0);
        send(packet->to, packet->data, packet->bytes, 0);
    }
}

int main(int argc, char **argv)
{
    REQUIRE(argc == 5);
    struct pollfd ends[] = {{open_end(argv[1]), POLLIN, 0}, {open_end(argv[2]), POLLIN, 0}};
    for (;;) {
        poll(ends, 2, STAILQ_EMPTY(&queue) ? -1 : 1);
        for (int i = 0; i < 2; i++)
            if (ends[i].revents)
                receive(ends[i].fd, ends[1 - i].fd, strtod(argv[3], NULL) / 1e3, strtod(argv[4], NULL) / 100);
        send_what_is_due();
    }
}
