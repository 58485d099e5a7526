#include "pvmhook/placement.h"

#include "pvmhook/libpvm.h"
#include "wire/rundir.h"

#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

/* After a daemon has kept one spawn waiting, a loop of spawns does not wait for it each time. */
enum { STUCK_DAEMON_PAUSE_S = 10 };

static bool is_named(const char *where, const char *name)
{
    size_t length = strcspn(where, ":");
    return length == strlen(name) && strncmp(where, name, length) == 0;
}

/* The same choice as pvmd's. */
static bool is_allowed(const struct spawn_request *request, int host, const char *name,
                       const char *architecture)
{
    bool chosen = true;
    if (request->flags & PvmTaskHost)
        chosen = is_named(request->where, ".") ? host == host_of_tid(libpvm.pvm_mytid())
                                               : is_named(request->where, name);
    else if (request->flags & PvmTaskArch)
        chosen = is_named(request->where, architecture);
    return chosen != ((request->flags & PvmHostCompl) != 0);
}

static bool read_host(struct placement *placement, const struct spawn_request *request)
{
    int tid = 0;
    int unused = 0;
    char **name = &placement->names[placement->host_count++];
    char *architecture = NULL;
    bool read = libpvm.pvm_upkint(&tid, 1, 1) >= 0 && libpvm_read_text(name) &&
                libpvm_read_text(&architecture) && libpvm.pvm_upkint(&unused, 1, 1) >= 0 &&
                libpvm.pvm_upkint(&unused, 1, 1) >= 0;
    bool allowed = read && is_allowed(request, host_of_tid(tid), *name, architecture);
    placement->hosts[placement->host_count - 1] = (struct hook_host){(uint16_t)host_of_tid(tid), allowed};
    placement->allowed_count += allowed;
    free(architecture);
    return read;
}

bool placement_read_hosts(struct placement *placement, const struct spawn_request *request)
{
    *placement = (struct placement){.program = basename(request->file)};
    int count = 0;
    int architectures = 0;
    libpvm.pvm_setsbuf(libpvm.pvm_mkbuf(PvmDataFoo));
    bool read = libpvm.msendrecv(LOCAL_PVMD, TM_CONFIG, SYSCTX_TM) > 0 &&
                libpvm.pvm_upkint(&count, 1, 1) >= 0 && libpvm.pvm_upkint(&architectures, 1, 1) >= 0 &&
                count > 0 && count <= MAX_HOSTS &&
                (placement->hosts = calloc((size_t)count, sizeof *placement->hosts)) &&
                (placement->names = calloc((size_t)count, sizeof *placement->names)) &&
                (placement->task_counts = calloc((size_t)count, sizeof *placement->task_counts));
    while (read && placement->host_count < count)
        read = read_host(placement, request);
    libpvm.pvm_freebuf(libpvm.pvm_setrbuf(0));
    libpvm.pvm_freebuf(libpvm.pvm_setsbuf(0));
    return read;
}

static bool is_sound(const struct placement *placement, int task_count)
{
    long total = 0;
    for (int i = 0; i < placement->host_count; i++) {
        if (placement->task_counts[i] < 0 || (placement->task_counts[i] > 0 && !placement->hosts[i].allowed))
            return false;
        total += placement->task_counts[i];
    }
    return total == task_count;
}

/* The program's own signals must neither end the wait nor start it over. */
static bool await_answer(int fd)
{
    struct timespec patience = {0, HOOK_PATIENCE_MS * 1000000L};
    struct pollfd answer = {.fd = fd, .events = POLLIN};
    long ready = 0;
    do
        ready = syscall(SYS_ppoll, &answer, 1, &patience, NULL, 0); /* unlike libc's, this counts down */
    while (ready < 0 && errno == EINTR);
    errno = EAGAIN;
    return ready > 0;
}

bool placement_ask(struct placement *placement, int task_count)
{
    static time_t stuck_at;
    if (labs(time(NULL) - stuck_at) < STUCK_DAEMON_PAUSE_S)
        return false;
    const char *policy = getenv(ENV_POLICY);
    struct hook_request request = {PROTOCOL_VERSION, HOOK_PLACE, .task_count = task_count,
                                   .host_count = placement->host_count};
    snprintf(request.name, sizeof request.name, "%s", placement->program);
    snprintf(request.policy, sizeof request.policy, "%s", policy ? policy : "");
    size_t count = (size_t)placement->host_count;
    struct iovec parts[] = {{&request, sizeof request}, {placement->hosts, count * sizeof *placement->hosts}};
    struct msghdr message = {.msg_iov = parts, .msg_iovlen = 2};

    int fd = rundir_connect(RUNDIR_HOOK, SOCK_SEQPACKET, HOOK_PATIENCE_MS);
    bool answered =
        fd >= 0 && sendmsg(fd, &message, MSG_NOSIGNAL) > 0 && (task_count == 0 || await_answer(fd));
    if (!answered && errno == EAGAIN)
        stuck_at = time(NULL);
    size_t bytes = count * sizeof *placement->task_counts;
    answered =
        answered && task_count > 0 && recv(fd, placement->task_counts, bytes, MSG_DONTWAIT) == (ssize_t)bytes;
    if (fd >= 0)
        close(fd);
    return answered && is_sound(placement, task_count);
}

void placement_free(struct placement *placement)
{
    for (int i = 0; i < placement->host_count; i++)
        free(placement->names[i]);
    free(placement->names);
    free(placement->hosts);
    free(placement->task_counts);
}
