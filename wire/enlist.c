#include "wire/enlist.h"

#include "wire/advice.h"
#include "wire/channel.h"
#include "wire/hook_protocol.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <pvm3.h>

bool enlist_check_user(struct error *error)
{
    return getuid() != 0 || getenv("PVM_ALLOW_ROOT") || error_set(error, FAULT_ROOT "; " CURE_ROOT);
}

bool enlist_enrol(struct error *error)
{
    pvm_setopt(PvmAutoErr, 0);
    return pvm_mytid() > 0 || error_set(error, "cannot reach pvmd; check it with the `pvm` console");
}

json_t *enlist_hosts(void)
{
    int count = 0;
    struct pvmhostinfo *hosts = NULL;
    if (pvm_config(&count, NULL, &hosts) < 0)
        return NULL;
    json_t *list = json_array();
    for (int i = 0; i < count; i++) {
        char *name = printable(hosts[i].hi_name);
        json_array_append_new(list,
                              json_pack("{s:i,s:s}", "host", host_of_tid(hosts[i].hi_tid), "name", name));
        free(name);
    }
    return list;
}

static char *name_of_host(int host)
{
    int count = 0;
    struct pvmhostinfo *hosts = NULL;
    pvm_config(&count, NULL, &hosts);
    for (int i = 0; i < count; i++)
        if (host_of_tid(hosts[i].hi_tid) == host)
            return hosts[i].hi_name;
    return "";
}

int enlist_spawn(const char *daemon, char **arguments, int host, struct error *error)
{
    /* The user's flags for their own tasks, such as "under a debugger", are not for ours. */
    const char *flags = getenv("PVMTASK");
    char *saved = flags ? must(strdup(flags)) : NULL;
    unsetenv("PVMTASK");
    int tid = 0;
    int started = pvm_spawn((char *)daemon, arguments, PvmTaskHost, name_of_host(host), 1, &tid);
    if (saved)
        setenv("PVMTASK", saved, true);
    free(saved);
    if (started == 1) {
        pvm_notify(PvmTaskExit, ENLIST_EXIT, 1, &tid);
        return tid;
    }
    if (tid == PvmNoFile)
        error_set(error, "%s is missing; " CURE_INSTALL, daemon);
    else
        error_set(error, "PVM could not start %s (error %d)", daemon, started < 0 ? started : tid);
    return 0;
}

void enlist_send(int tid, const char *text)
{
    pvm_initsend(PvmDataDefault);
    pvm_pkstr((char *)text);
    pvm_send(tid, ENLIST_TEXT);
}

int enlist_launcher(const char *daemon, const json_t *request, struct error *error)
{
    int launcher = enlist_spawn(daemon, (char *[]){"--launch", NULL}, 1, error);
    char *text = must(json_dumps(request, JSON_COMPACT));
    if (launcher)
        enlist_send(launcher, text);
    free(text);
    return launcher;
}

char *enlist_hear_parent(void)
{
    int parent = pvm_parent();
    pvm_notify(PvmTaskExit, ENLIST_EXIT, 1, &parent);
    return enlist_next(monotonic_s() + JOIN_PATIENCE_S).text;
}

struct enlist_event enlist_next(double deadline_s)
{
    struct enlist_event event = {0};
    struct timeval patience = timeval_of(fmax(0, deadline_s - monotonic_s()));
    int buffer = pvm_trecv(-1, -1, &patience);
    int bytes = 0;
    int tag = 0;
    if (buffer <= 0 || pvm_bufinfo(buffer, &bytes, &tag, &event.tid) < 0)
        return (struct enlist_event){0};
    if (tag == ENLIST_EXIT) {
        pvm_upkint(&event.tid, 1, 1);
        return event;
    }
    int length = 0;
    event.text = allocate((size_t)bytes + 1, 1);
    if (pvm_upkint(&length, 1, 1) >= 0 && length > 0 && length <= bytes)
        pvm_upkbyte(event.text, length, 1);
    return event;
}
