#include "lbd/hook_server.h"

#include "lbd/daemon.h"
#include "lbd/messages.h"
#include "lbd/moves.h"
#include "wire/hook_protocol.h"
#include "wire/rundir.h"

#include <stdlib.h>
#include <unistd.h>

static void on_placed(json_t *answer, void *context)
{
    int fd = (int)(intptr_t)context;
    json_t *list = json_object_get(answer, "counts");
    size_t count = json_array_size(list);
    int32_t *counts = allocate(count, sizeof *counts);
    for (size_t i = 0; i < count; i++)
        counts[i] = (int32_t)json_integer_value(json_array_get(list, i));
    if (count > 0)
        send(fd, counts, count * sizeof *counts, 0);
    free(counts);
    close(fd);
}

/* A host that the spawn may not use is given as a negative number. */
static void place(int fd, struct hook_request *request, const struct hook_host *hosts)
{
    json_t *list = json_array();
    for (int i = 0; i < request->host_count; i++)
        json_array_append_new(list, json_integer(hosts[i].allowed ? hosts[i].host : -hosts[i].host));
    request->policy[sizeof request->policy - 1] = '\0';
    char *program = printable(request->name);
    json_t *message = json_pack("{s:o?,s:s,s:i,s:o}", "policy", json_string(request->policy), "program",
                                program, "tasks", request->task_count, "hosts", list);
    free(program);
    /* Longer than the hook waits, so that it learns that the dispatcher is stuck. */
    channel_request(self.uplink, "place", message, 2 * HOOK_PATIENCE_MS / 1000.0, on_placed,
                    (void *)(intptr_t)fd);
}

static void on_host_ready(json_t *answer, void *context)
{
    int fd = (int)(intptr_t)context;
    send(fd, &(int32_t){message_int(answer, "host")}, sizeof(int32_t), 0);
    close(fd);
}

static void claim(int fd, const struct hook_request *request)
{
    char *name = printable(request->name);
    channel_request(self.uplink, "wake", json_pack("{s:s,s:i}", "name", name, "host", request->claimed),
                    WAKE_PATIENCE_S, on_host_ready, (void *)(intptr_t)fd);
    free(name);
}

static void vacate(int fd, const struct hook_request *request)
{
    char *name = printable(request->name);
    channel_request(self.uplink, "vacate", json_pack("{s:s}", "host", name), VACATE_PATIENCE_S, on_host_ready,
                    (void *)(intptr_t)fd);
    free(name);
}

static void on_request(int fd, short what, void *context)
{
    (void)what, (void)context;
    static struct {
        struct hook_request request;
        struct hook_host hosts[MAX_HOSTS];
    } packet;
    struct hook_request *request = &packet.request;
    ssize_t bytes = recv(fd, &packet, sizeof packet, 0);
    int pid = rundir_trusted_peer(fd);
    bool sound = pid && bytes >= (ssize_t)sizeof *request && request->version == PROTOCOL_VERSION &&
                 request->host_count >= 0 &&
                 (size_t)bytes == sizeof *request + (size_t)request->host_count * sizeof *packet.hosts;
    request->name[sizeof request->name - 1] = '\0';
    if (sound && request->kind == HOOK_CLAIM && self.uplink)
        claim(fd, request);
    else if (sound && request->kind == HOOK_VACATE && self.uplink)
        vacate(fd, request);
    else if (sound && request->kind == HOOK_COLLECT)
        moves_hand_over(pid, fd);
    else if (sound && request->kind == HOOK_PLACE && self.uplink)
        place(fd, request, packet.hosts);
    else
        close(fd);
}

void hook_server_admit(int fd)
{
    struct timeval patience = {5, 0};
    event_base_once(self.events, fd, EV_READ, on_request, NULL, &patience);
}
