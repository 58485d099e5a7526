#include "lbd/drain.h"

#include "base/files.h"
#include "lbd/daemon.h"
#include "lbd/journal.h"
#include "lbd/messages.h"
#include "lbd/monitor.h"
#include "lbd/tasks.h"
#include "sense/procfs.h"
#include "wire/rundir.h"

#include <stdlib.h>
#include <unistd.h>

static char *reasons[DRAINERS];

void drain_start(void)
{
    char text[1024];
    if (procfs_read(text, sizeof text, "%s", rundir_path(RUNDIR_DRAINED).text))
        reasons[DRAINER_USER] = printable(text);
}

bool drain_is_by(enum drainer drainer)
{
    return reasons[drainer] != NULL;
}

const char *drain_reason(void)
{
    for (int drainer = 0; drainer < DRAINERS; drainer++)
        if (reasons[drainer])
            return reasons[drainer];
    return NULL;
}

void drain_set(enum drainer drainer, const char *reason)
{
    if (!reason && !reasons[drainer])
        return;
    free(reasons[drainer]);
    reasons[drainer] = reason ? printable(reason) : NULL;
    struct task *task = NULL;
    LIST_FOREACH (task, &tasks, link)
        task->held_until_s = 0;
    journal_event("drain", "%s%s", drain_reason() ? "drained: " : "resumed",
                  drain_reason() ? drain_reason() : "");
    monitor_report();
}

static bool write_reason(FILE *file, void *reason)
{
    return fputs(reason, file) >= 0;
}

void drain_order(struct channel *channel, json_t *message, struct reply *reply)
{
    (void)channel;
    struct error error;
    enum drainer drainer = message_int(message, "by") == DRAINER_STANDBY ? DRAINER_STANDBY : DRAINER_USER;
    drain_set(drainer, json_string_value(json_object_get(message, "reason")));
    if (!reasons[DRAINER_USER])
        unlink(rundir_path(RUNDIR_DRAINED).text);
    else if (!file_replace(rundir_path(RUNDIR_DRAINED).text, write_reason, reasons[DRAINER_USER], &error))
        log_line("%s; the drain will end with this daemon", error.text);
    reply_send(reply, json_pack("{s:s*}", "reason", drain_reason()));
}
