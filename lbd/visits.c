#include "lbd/visits.h"

#include "lbd/daemon.h"
#include "lbd/files.h"
#include "lbd/messages.h"
#include "lbd/monitor.h"
#include "lbd/tasks.h"
#include "sense/host.h"
#include "wire/hook_protocol.h"
#include "wire/rundir.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

static int make_page(json_t *visit)
{
    struct task_page page = {.version = PROTOCOL_VERSION,
                             .tid = message_int(visit, "tid"),
                             .spawned = true,
                             .visitor = true,
                             .credit_s = json_number_value(json_object_get(visit, "credit"))};
    snprintf(page.name, sizeof page.name, "%s", message_text(visit, "name"));
    snprintf(page.policy, sizeof page.policy, "%s", message_text(visit, "policy"));
    char file[32];
    snprintf(file, sizeof file, RUNDIR_TASK_PREFIX "v%u", randombytes_random());
    return task_page_create(rundir_path(file).text, &page);
}

void visits_request(struct channel *channel, json_t *message, struct reply *reply)
{
    if (self.stopping || json_number_value(json_object_get(message, "bytes")) > host_free_memory_bytes()) {
        reply_fail(reply, "%s",
                   self.stopping ? "pvmlb is stopping on the target" : move_outcome_text(MOVE_NO_MEMORY));
        return;
    }
    /* The restorer only listens until the image comes, so it can start before the answer is out. */
    int fds[2 + MOST_HELD_FILES] = {channel_socket(channel)};
    json_t *matched = files_match(json_object_get(message, "files"), fds + 2);
    fds[1] = make_page(message);
    char *arguments[] = {self.restorer_path, NULL};
    int restorer = 0;
    int failure = fds[1] < 0 ? errno
                  : fcntl(fds[0], F_SETFL, 0) != 0
                      ? errno
                      : daemon_spawn(arguments, fds, 2 + (int)json_array_size(matched), &restorer);
    if (fds[1] >= 0)
        close(fds[1]);
    if (failure) {
        reply_fail(reply, "the target cannot start pvmlb-restorer: %s", strerror(failure));
    } else {
        /* The dispatcher hears of the visitor before it hears that the move is over. */
        tasks_note_restorer(message_int(message, "tid"), restorer);
        monitor_tasks_changed();
        reply_send(reply, json_pack("{s:O}", "files", matched));
    }
    json_decref(matched);
    channel_close(channel);
}
