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

static int ask_about_host(struct hook_request request, const char *where, int patience_s)
{
    int32_t number = 0;
    snprintf(request.name, sizeof request.name, "%.*s", (int)strcspn(where, ":"), where);
    int fd = rundir_connect(RUNDIR_HOOK, SOCK_SEQPACKET, patience_s * 1000);
    if (fd < 0)
        return 0;
    if (send(fd, &request, sizeof request, MSG_NOSIGNAL) > 0)
        (void)TEMP_FAILURE_RETRY(recv(fd, &number, sizeof number, 0));
    close(fd);
    return number;
}

/* The host's number now, or 0. */
static int claim(const char *where, int host)
{
    if (access(rundir_path(RUNDIR_STANDBY).text, F_OK) != 0)
        return 0;
    return ask_about_host((struct hook_request){PROTOCOL_VERSION, HOOK_CLAIM, .claimed = host}, where,
                          WAKE_PATIENCE_S);
}

void claim_vacate_hosts(void)
{
    struct reading reading;
    int count = 0;
    if (!libpvm_begin_reading(&reading))
        return;
    libpvm.pvm_upkint(&count, 1, 1);
    for (char *name = NULL; count-- > 0 && libpvm_read_text(&name); free(name))
        ask_about_host((struct hook_request){PROTOCOL_VERSION, .kind = HOOK_VACATE}, name, VACATE_PATIENCE_S);
    libpvm_end_reading(&reading);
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
    /* libpvm refuses a host's tid with any other kind. */
    bool may_name_hosts = libpvm.complete && (what & ~PvmNotifyCancel) == PvmHostDelete && count > 0 && tids;
    int *copy = may_name_hosts && libpvm.pvm_mytid() > 0 ? calloc((size_t)count, sizeof *copy) : NULL;
    for (int i = 0; copy && i < count; i++)
        copy[i] = host_of_tid(tids[i]) != 0 ? watch(tids[i]) : tids[i];
    int result = libpvm.pvm_notify ? libpvm.pvm_notify(what, tag, count, copy ? copy : tids) : PvmSysErr;
    free(copy);
    return result;
}
