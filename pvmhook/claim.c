#include "pvmhook/claim.h"

#include "pvmhook/hook.h"
#include "pvmhook/libpvm.h"
#include "pvmhook/registration.h"
#include "wire/hook_protocol.h"
#include "wire/rundir.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

enum { TID_HOST_SHIFT = 18 };

/* The host's number now, or 0. */
static int claim(const char *where, int host)
{
    if (access(rundir_path(RUNDIR_STANDBY).text, F_OK) != 0)
        return 0;
    struct hook_request request = {PROTOCOL_VERSION, HOOK_CLAIM, .claimed = host};
    int32_t number = 0;
    snprintf(request.name, sizeof request.name, "%.*s", (int)strcspn(where, ":"), where);
    int fd = rundir_connect(RUNDIR_HOOK, SOCK_SEQPACKET, WAKE_PATIENCE_S * 1000);
    if (fd < 0)
        return 0;
    if (send(fd, &request, sizeof request, MSG_NOSIGNAL) > 0)
        (void)TEMP_FAILURE_RETRY(recv(fd, &number, sizeof number, 0));
    close(fd);
    return number;
}

bool claim_hosts(const char *where)
{
    return claim(where, 0) != 0;
}

/* A host that has slept comes back with another number, and notice of the old one would come at once. */
static int watch(int tid)
{
    registration_watch_host(host_of_tid(tid));
    int number = claim("", host_of_tid(tid));
    if (number == 0 || number == host_of_tid(tid))
        return tid;
    registration_watch_host(number);
    return number << TID_HOST_SHIFT;
}

INTERPOSED int pvm_notify(int what, int tag, int count, int *tids)
{
    const void *linked = dlsym(RTLD_NEXT, "pvm_notify");
    libpvm_bind(linked ? linked : __builtin_return_address(0));
    bool may_name_hosts =
        libpvm.complete && (what == PvmHostDelete || what == PvmTaskExit) && count > 0 && tids;
    int *copy = may_name_hosts && libpvm.pvm_mytid() > 0 ? calloc((size_t)count, sizeof *copy) : NULL;
    for (int i = 0; copy && i < count; i++) {
        bool is_host =
            host_of_tid(tids[i]) != 0 && (what == PvmHostDelete || tids[i] % (1 << TID_HOST_SHIFT) == 0);
        copy[i] = is_host ? watch(tids[i]) : tids[i];
    }
    int result = libpvm.pvm_notify ? libpvm.pvm_notify(what, tag, count, copy ? copy : tids) : PvmSysErr;
    free(copy);
    return result;
}
