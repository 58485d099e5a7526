/* The patched pvm_spawn. It takes over only the exchange with pvmd, which it repeats for each chosen host,
 * and hands back one reply. libpvm does the rest, so siblings, contexts, traces and errors are its own. */
#include "pvmhook/spawn.h"

#include "pvmhook/claim.h"
#include "pvmhook/hook.h"
#include "pvmhook/libpvm.h"
#include "pvmhook/placement.h"
#include "wire/advice.h"
#include "wire/rundir.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

enum { HOST_FLAGS = PvmTaskHost | PvmTaskArch | PvmHostCompl };

struct spawn {
    struct spawn_request request;
    struct placement placement;
    int destination;
    int tag;
    int context;
    int *results; /* a tid or an error for each task; 0 while there is neither */
    int error;    /* of libpvm itself */
};

bool spawn_is_hooked(void)
{
    return libpvm.msendrecv != NULL;
}

static void read_results(struct spawn *spawn, int *results, int count)
{
    int answered = 0;
    if (libpvm.pvm_upkint(&answered, 1, 1) < 0 || answered != count ||
        libpvm.pvm_upkint(results, count, 1) < 0)
        spawn->error = answered < 0 ? answered : PvmSysErr;
    libpvm.pvm_freebuf(libpvm.pvm_setrbuf(0));
}

/* Leaves the last COUNT tasks to PVM's own choice. */
static void spawn_as_stock(struct spawn *spawn, int count)
{
    struct spawn_request rest = spawn->request;
    rest.count = count;
    int reply = spawn_request_pack(&rest) ? libpvm.msendrecv(spawn->destination, spawn->tag, spawn->context)
                                          : PvmNoMem;
    libpvm.pvm_freebuf(libpvm.pvm_setsbuf(0));
    if (reply > 0)
        read_results(spawn, spawn->results + spawn->request.count - count, count);
    else
        spawn->error = reply;
}

/* pvmd copies the wait id to its reply. This one says where the results go. */
static bool send_piece(struct spawn *spawn, int host, int first)
{
    struct spawn_request piece = spawn->request;
    const char *folder = strchr(piece.where, ':');
    piece.flags = (piece.flags & ~HOST_FLAGS) | PvmTaskHost;
    piece.count = spawn->placement.task_counts[host];
    if (asprintf(&piece.where, "%s%s", spawn->placement.names[host], folder ? folder : "") < 0)
        return false;
    struct pvmminfo header;
    bool sent = spawn_request_pack(&piece) && libpvm.pvm_getminfo(libpvm.pvm_getsbuf(), &header) >= 0;
    header.wid = first;
    sent = sent && libpvm.pvm_setminfo(libpvm.pvm_getsbuf(), &header) >= 0 &&
           libpvm.pvm_send(LOCAL_PVMD, TM_SPAWN) >= 0;
    libpvm.pvm_freebuf(libpvm.pvm_setsbuf(0));
    free(piece.where);
    return sent;
}

static void receive_piece(struct spawn *spawn, int from)
{
    struct pvmminfo header = {0};
    int reply = libpvm.pvm_recv(LOCAL_PVMD, TM_SPAWN);
    if (reply > 0 && libpvm.pvm_getminfo(reply, &header) >= 0) {
        for (int host = 0; host < spawn->placement.host_count; from += spawn->placement.task_counts[host++]) {
            if (from == header.wid && spawn->placement.task_counts[host] > 0) {
                read_results(spawn, spawn->results + from, spawn->placement.task_counts[host]);
                return;
            }
        }
    }
    spawn->error = PvmSysErr;
}

/* Asks all hosts at once, for the tasks from FROM on, in a block per host as stock PVM deals them. */
static void spawn_as_placed(struct spawn *spawn, int from)
{
    int reserved = libpvm.pvm_setopt(PvmResvTids, 1);
    int context = libpvm.pvm_setcontext(SYSCTX_TM);
    void *matcher = libpvm.pvm_recvf(NULL); /* pvm3.h has its type wrong */
    int pieces = 0;
    for (int host = 0, at = from; host < spawn->placement.host_count;
         at += spawn->placement.task_counts[host++]) {
        if (spawn->placement.task_counts[host] > 0 && send_piece(spawn, host, at))
            pieces++;
        else if (spawn->placement.task_counts[host] > 0)
            spawn->error = PvmSysErr;
    }
    while (pieces-- > 0)
        receive_piece(spawn, from);
    libpvm.pvm_recvf(matcher);
    libpvm.pvm_setcontext(context);
    libpvm.pvm_setopt(PvmResvTids, reserved);
}

/* Stock PVM gives each host its even share and does not retry what fails there. A failure beyond that
 * share is of our making, so that task is placed again without the host. So is one whose host has gone,
 * for pvmd would have tried another had we not named it. Returns how many are settled. */
static int settle(struct spawn *spawn, int from, int even_share)
{
    struct placement *placement = &spawn->placement;
    int settled = from;
    int last_error = 0;
    for (int host = 0; host < placement->host_count; host++) {
        int failures = 0;
        for (int i = 0; i < placement->task_counts[host]; i++) {
            int result = spawn->results[from++];
            failures += result <= 0;
            if (result > 0 || (failures <= even_share && result != PvmHostFail && result != PvmNoHost))
                spawn->results[settled++] = result;
            last_error = MIN(last_error, result);
        }
        if (failures > 0) {
            placement->hosts[host].allowed = false;
            placement->allowed_count--;
        }
    }
    while (placement->allowed_count == 0 && settled < spawn->request.count)
        spawn->results[settled++] = last_error;
    return settled;
}

static void spawn_tasks(struct spawn *spawn)
{
    static bool hosts_told;
    struct placement *placement = &spawn->placement;
    int count = spawn->request.count;
    int settled = 0;
    bool names_a_host = spawn_request_names_a_host(&spawn->request);
    if (names_a_host)
        claim_hosts(spawn->request.where);
    if (spawn->tag == TM_SPAWN && !(names_a_host && hosts_told) &&
        placement_read_hosts(placement, &spawn->request)) {
        hosts_told = true;
        /* The only hosts that would do may be asleep. */
        if (placement->allowed_count == 0 && !names_a_host && claim_hosts("")) {
            placement_free(placement);
            placement_read_hosts(placement, &spawn->request);
        }
        int even_share = count / MAX(placement->allowed_count, 1);
        bool has_choice = placement->allowed_count > 1;
        while (settled < count && !spawn->error &&
               placement_ask(placement, has_choice ? count - settled : 0)) {
            spawn_as_placed(spawn, settled);
            settled = settle(spawn, settled, even_share);
        }
    }
    placement_free(placement);
    if (settled < count && !spawn->error)
        spawn_as_stock(spawn, count - settled);
}

/* A pvmd that `pvmlb run` started looks beside the program that was run last. If that is another job by
 * now, its folder may hold a different program of the same name. */
static void insist_on_own_folder(struct spawn_request *request)
{
    const char *folder = getenv(ENV_BESIDE);
    char searched[PATH_MAX] = "";
    char *beside = NULL;
    if (!folder || !*folder || strchr(request->file, '/') ||
        readlink(rundir_path(RUNDIR_BESIDE).text, searched, sizeof searched - 1) < 0 ||
        strcmp(searched, folder) == 0 || asprintf(&beside, "%s/%s", folder, request->file) < 0)
        return;
    if (access(beside, X_OK) == 0) {
        free(request->file);
        request->file = beside;
    } else {
        free(beside);
    }
}

/* PVM itself says only "can't start". This is the one thing that the hook ever prints: once, and only for a
 * task that the user started. */
static void advise_if_not_found(const struct spawn *spawn)
{
    static bool has_advised;
    for (int i = 0; i < spawn->request.count && !has_advised && !getenv("PVMEPID"); i++) {
        has_advised = spawn->results[i] == PvmNoFile && !strchr(spawn->request.file, '/');
        char name[128];
        snprintf(name, sizeof name, "%s", spawn->request.file);
        for (char *at = name; *at; at++)
            *at = isprint((unsigned char)*at) ? *at : '?';
        if (has_advised)
            dprintf(STDERR_FILENO, "pvmlb: " FAULT_NOT_FOUND "; " CURE_NOT_FOUND "\n", name);
    }
}

/* Leaves the reply as the receive buffer, as msendrecv does. */
static int make_reply(struct spawn *spawn)
{
    int reply = libpvm.pvm_mkbuf(PvmDataFoo);
    int bytes = 0;
    libpvm.pvm_setsbuf(reply);
    libpvm.pvm_pkint(&spawn->request.count, 1, 1);
    libpvm.pvm_pkint(spawn->results, spawn->request.count, 1);
    libpvm.pvm_bufinfo(reply, &bytes, NULL, NULL);
    libpvm.pvm_setrbuf(reply);
    return reply;
}

INTERPOSED int msendrecv(int destination, int tag, int context)
{
    libpvm_bind(__builtin_return_address(0));
    /* SM_SPAWN goes to a resource manager, which does its own placing. */
    bool is_spawn = destination == LOCAL_PVMD ? tag == TM_SPAWN : tag == SM_SPAWN;
    if (destination == LOCAL_PVMD && (tag == TM_ADDHOST || tag == TM_DELHOST || tag == TM_MSTAT))
        claim_hosts("");
    if (libpvm.complete && tag == (destination == LOCAL_PVMD ? TM_DELHOST : SM_DELHOST))
        claim_vacate_hosts();
    if (!is_spawn || !libpvm.complete)
        return libpvm.msendrecv ? libpvm.msendrecv(destination, tag, context) : PvmSysErr;

    struct spawn spawn = {.destination = destination, .tag = tag, .context = context};
    int reply = 0;
    if (spawn_request_read(&spawn.request) && spawn_request_add_hook(&spawn.request) &&
        (spawn.results = calloc((size_t)spawn.request.count, sizeof *spawn.results))) {
        int original = libpvm.pvm_setsbuf(0);
        insist_on_own_folder(&spawn.request);
        spawn_tasks(&spawn);
        advise_if_not_found(&spawn);
        reply = spawn.error ? spawn.error : make_reply(&spawn);
        libpvm.pvm_setsbuf(original);
    } else {
        reply = libpvm.msendrecv(destination, tag, context);
    }
    free(spawn.results);
    spawn_request_free(&spawn.request);
    return reply;
}
