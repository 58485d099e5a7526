#include "lbd/visits.h"

#include "lbd/daemon.h"
#include "lbd/files.h"
#include "lbd/messages.h"
#include "lbd/monitor.h"
#include "lbd/tasks.h"
#include "sense/host.h"
#include "sense/process.h"
#include "wire/hook_protocol.h"
#include "wire/rundir.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define VACANCY_S 10.0

static double vacant_until_s;

static double spare_bytes(void)
{
    return host_free_memory_bytes() - VISITED_RESERVE_BYTES;
}

static int count_visitors(void)
{
    int count = 0;
    struct task *task = NULL;
    LIST_FOREACH (task, &tasks, link)
        count += task->page->visitor != 0;
    return count;
}

void visits_share_memory(void)
{
    int count = count_visitors();
    double share_bytes = count > 0 ? spare_bytes() / count : 0;
    struct task *task = NULL;
    if (share_bytes < 0)
        tasks_evict_visitors();
    LIST_FOREACH (task, &tasks, link) {
        if (task->page->visitor && task->page->pid)
            task->page->room_bytes = (int64_t)(process_resident_bytes(task->page->pid) + share_bytes);
    }
}

static bool answer_once_vacant(struct reply *reply, bool is_late)
{
    vacant_until_s = monotonic_s() + VACANCY_S;
    tasks_evict_visitors();
    if (count_visitors() > 0 && !is_late)
        return false;
    reply_send(reply, json_object());
    return true;
}

void visits_vacate(struct channel *channel, json_t *message, struct reply *reply)
{
    (void)channel, (void)message;
    daemon_answer_when_ready(reply, answer_once_vacant, 0.005, VACATE_PATIENCE_S);
}

static const char *refusal_of(const json_t *visit, double room_bytes)
{
    if (self.stopping)
        return "pvmlb is stopping on the target";
    if (monotonic_s() < vacant_until_s)
        return "the target is being deleted";
    return json_number_value(json_object_get(visit, "bytes")) > room_bytes ? move_outcome_text(MOVE_NO_MEMORY)
                                                                           : NULL;
}

static int make_page(json_t *visit, double room_bytes)
{
    struct task_page page = {.version = PROTOCOL_VERSION,
                             .tid = message_int(visit, "tid"),
                             .spawned = true,
                             .visitor = true,
                             .room_bytes = (int64_t)room_bytes,
                             .credit_s = json_number_value(json_object_get(visit, "credit"))};
    snprintf(page.name, sizeof page.name, "%s", message_text(visit, "name"));
    snprintf(page.policy, sizeof page.policy, "%s", message_text(visit, "policy"));
    char file[32];
    snprintf(file, sizeof file, RUNDIR_TASK_PREFIX "v%u", randombytes_random());
    return task_page_create(rundir_path(file).text, &page);
}

void visits_request(struct channel *channel, json_t *message, struct reply *reply)
{
    double room_bytes = spare_bytes();
    const char *refusal = refusal_of(message, room_bytes);
    if (refusal) {
        reply_fail(reply, "%s", refusal);
        return;
    }
    /* The restorer only listens until the image comes, so it can start before the answer is out. */
    int fds[2 + MOST_HELD_FILES] = {channel_socket(channel)};
    json_t *matched = files_match(json_object_get(message, "files"), fds + 2);
    fds[1] = make_page(message, room_bytes);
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
