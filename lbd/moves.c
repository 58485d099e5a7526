#include "lbd/moves.h"

#include "lbd/daemon.h"
#include "lbd/files.h"
#include "lbd/journal.h"
#include "lbd/messages.h"
#include "lbd/monitor.h"
#include "lbd/tasks.h"
#include "sense/host.h"
#include "sense/process.h"
#include "wire/hook_protocol.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* The home daemon and the task bound each step of a move; a large image on a slow link may take long. */
#define MOVE_PATIENCE_S 3600.0
#define TARGET_PATIENCE_S 5.0
/* A task looks for its order every few milliseconds of CPU time, or when poked inside libpvm. */
#define COLLECT_PATIENCE_S 2.5
#define SLOWEST_WARMING_BYTES_PER_S 50e6
#define POKE_PERIOD_S 0.01

struct handover {
    LIST_ENTRY(handover) link;
    int tid;
    int pid;
    int source;
    int target; /* 0 for home */
    struct reply *reply;
    struct channel *negotiation;
    int link_fd;
    uint64_t image_bytes;
    struct held_files files;
    struct event *poking; /* while the order waits to be collected */
    double deadline_s;
};

static LIST_HEAD(, handover) handovers;

static void finish(struct handover *handover, json_t *answer)
{
    tasks_remove_dead_pages();
    monitor_tasks_changed();
    reply_send(handover->reply, answer);
    if (handover->poking)
        event_free(handover->poking);
    if (handover->link_fd >= 0)
        close(handover->link_fd);
    LIST_REMOVE(handover, link);
    free(handover);
}

static void fail(struct handover *handover, const char *cause, bool target_failed)
{
    struct task *task = tasks_find(handover->tid);
    if (task) {
        task->failures++;
        snprintf(task->failure, sizeof task->failure, "%s", cause);
    }
    finish(handover, json_pack("{s:s,s:b}", "error", cause, "target_failed", target_failed));
}

static void on_report(int fd, short what, void *context)
{
    (void)what;
    struct handover *handover = context;
    struct task *task = tasks_find(handover->tid);
    struct move_report report = {0};
    bool reported = recv(fd, &report, sizeof report, 0) == sizeof report;
    close(fd);
    if (!reported || !task) {
        fail(handover, "it has ended", false);
    } else if (report.outcome != MOVE_DONE) {
        if (report.outcome <= MOVE_LAST_TASK_FAULT)
            task_hold_back(task, monotonic_s());
        fail(handover, move_outcome_text(report.outcome), report.outcome > MOVE_LAST_TASK_FAULT);
    } else {
        task->image_bytes = (double)report.image_bytes;
        finish(handover, json_pack("{s:i,s:f,s:f}", "from", handover->source, "bytes", task->image_bytes,
                                   "seconds", (double)report.frozen_ns / 1e9));
    }
}

static bool send_order(int fd, const struct handover *handover)
{
    struct hook_order order = {handover->target, handover->files};
    struct iovec part = {&order, sizeof order};
    union {
        char bytes[CMSG_SPACE(sizeof(int))];
        struct cmsghdr header;
    } rights = {{0}};
    rights.header = (struct cmsghdr){
        .cmsg_len = CMSG_LEN(sizeof(int)), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS};
    memcpy(CMSG_DATA(&rights.header), &handover->link_fd, sizeof(int));
    struct msghdr message = {.msg_iov = &part,
                             .msg_iovlen = 1,
                             .msg_control = &rights,
                             .msg_controllen = handover->target ? sizeof rights : 0};
    return sendmsg(fd, &message, 0) == sizeof order;
}

void moves_hand_over(int pid, int fd)
{
    struct handover *handover = LIST_FIRST(&handovers);
    while (handover && !(handover->pid == pid && handover->poking))
        handover = LIST_NEXT(handover, link);
    struct task *task = handover ? tasks_find(handover->tid) : NULL;
    if (!task || task_prohibition(task) || !send_order(fd, handover)) {
        close(fd);
        return;
    }
    event_free(handover->poking);
    handover->poking = NULL;
    if (handover->link_fd >= 0)
        close(handover->link_fd);
    handover->link_fd = -1;
    /* The task bounds the rest itself, and the connection closes if it dies. */
    event_base_once(self.events, fd, EV_READ, on_report, handover, NULL);
}

static void poke(int fd, short what, void *context)
{
    (void)fd, (void)what;
    struct handover *handover = context;
    struct task *task = tasks_find(handover->tid);
    if (!task) {
        fail(handover, "it has ended", false);
    } else if (task->page->order == ORDER_NONE) {
        task_hold_back(task, monotonic_s());
        task_survey(task, monotonic_s());
        fail(handover, task_obstacle(task) ? task_obstacle(task) : "it could not reach its daemon", false);
    } else if (task_prohibition(task) && task_page_swap_order(task->page, ORDER_PENDING, ORDER_NONE)) {
        fail(handover, task_prohibition(task), false);
    } else if (monotonic_s() < handover->deadline_s) {
        if (task->page->order == ORDER_PENDING)
            task_poke(task);
    } else if (task_page_swap_order(task->page, ORDER_PENDING, ORDER_NONE) ||
               monotonic_s() > handover->deadline_s + COLLECT_PATIENCE_S) {
        fail(handover, "it is blocked outside PVM, or stopped", false);
    }
}

static void post_order(struct handover *handover)
{
    struct task *task = tasks_find(handover->tid);
    /* The task may have shrunk since it was last measured, so its pool must not be what fills the host. */
    if (task)
        task->page->pool_bytes = handover->target || task->image_bytes > host_free_memory_bytes() / 2
                                     ? 0
                                     : (uint64_t)task->image_bytes;
    if (!task || !task_page_swap_order(task->page, ORDER_NONE, ORDER_PENDING)) {
        fail(handover, task ? "it is being moved already" : "it has ended", false);
        return;
    }
    handover->deadline_s = monotonic_s() + COLLECT_PATIENCE_S;
    handover->poking = daemon_timer(POKE_PERIOD_S, EV_PERSIST, poke, handover);
    task_poke(task);
}

static void on_restorer_ready(int fd, short what, void *handover)
{
    (void)what;
    if (recv(fd, (char[1]){0}, 1, MSG_DONTWAIT) == 1)
        post_order(handover);
    else
        fail(handover, "pvmlb-restorer did not start on the target", true);
}

static void prepare_restorer(struct handover *handover)
{
    struct timeval patience =
        timeval_of(TARGET_PATIENCE_S + (double)handover->image_bytes / SLOWEST_WARMING_BYTES_PER_S);
    send(handover->link_fd, &handover->image_bytes, sizeof handover->image_bytes, 0);
    event_base_once(self.events, handover->link_fd, EV_READ, on_restorer_ready, handover, &patience);
}

static void on_target_answer(json_t *answer, void *context)
{
    struct handover *handover = context;
    const char *refusal = message_text(answer, "error");
    if (answer && !*refusal)
        handover->link_fd = channel_detach(handover->negotiation);
    channel_close(handover->negotiation);
    files_keep(&handover->files, json_object_get(answer, "files"));
    if (handover->link_fd >= 0)
        prepare_restorer(handover);
    else
        fail(handover, *refusal ? refusal : "the target's daemon cannot be reached", true);
}

static void ask_target(struct handover *handover, struct task *task, json_t *order)
{
    static const struct channel_role role = {0};
    struct sockaddr_in address;
    if (!address_from_json(&address, order)) {
        fail(handover, "the target has no address", true);
        return;
    }
    task->image_bytes = task_image_bytes(task);
    handover->image_bytes = (uint64_t)task->image_bytes;
    json_t *visit = json_pack("{s:i,s:s,s:s,s:I}", "tid", task->page->tid, "name", task->name, "policy",
                              policy_names[task->policy], "bytes", (json_int_t)handover->image_bytes);
    json_object_set(visit, "credit", json_object_get(order, "credit"));
    json_object_set_new(visit, "files", files_list(task->page->pid, &handover->files));
    handover->negotiation =
        channel_connect(self.events, &address, &(struct key){{0}}, &self.cluster_key, &role);
    channel_request(handover->negotiation, "visit", visit, TARGET_PATIENCE_S, on_target_answer, handover);
}

bool moves_under_way(int tid)
{
    struct handover *handover = LIST_FIRST(&handovers);
    while (handover && handover->tid != tid)
        handover = LIST_NEXT(handover, link);
    return handover != NULL;
}

static const char *refusal_of(const struct task *task)
{
    if (moves_under_way(task->page->tid))
        return "it is being moved already";
    /* The task itself checks for obstacles, but one with threads may never look for its order. */
    struct process_state state = {0};
    if (process_read(task->page->pid, &state) && state.thread_count > 1)
        return move_outcome_text(MOVE_THREADS);
    return self.stopping ? "pvmlb is stopping" : task_prohibition(task);
}

void moves_order(struct channel *channel, json_t *message, struct reply *reply)
{
    (void)channel;
    tasks_rescan();
    struct task *task = tasks_find(message_int(message, "tid"));
    int host = message_int(message, "host");
    int target = host == self.host ? 0 : host;
    const char *refusal = task ? refusal_of(task) : NO_SUCH_TASK;
    if (task && task->page->away_host == target && task->page->order == ORDER_NONE) {
        reply_send(reply, json_object());
        return;
    }
    if (refusal) {
        reply_fail(reply, "%s", refusal);
        return;
    }
    if (task->is_dry && message_int(message, "cause") != CAUSE_USER) {
        task_hold_back(task, monotonic_s());
        reply_send(reply, json_pack("{s:b}", "dry", true));
        return;
    }
    struct handover *handover = allocate(1, sizeof *handover);
    *handover = (struct handover){.tid = task->page->tid,
                                  .pid = task->page->pid,
                                  .source = task->page->away_host ? task->page->away_host : self.host,
                                  .target = target,
                                  .reply = reply,
                                  .link_fd = -1};
    LIST_INSERT_HEAD(&handovers, handover, link);
    task->watch.credit_s = json_number_value(json_object_get(message, "credit"));
    /* Fewer of its calls may show at home than it had to forward. */
    if (message_int(message, "cause") == CAUSE_RECALL)
        task_hold_back(task, monotonic_s());
    if (target)
        ask_target(handover, task, message);
    else
        post_order(handover);
}

void moves_ask_home(struct channel *home, const struct move *move, json_t *target, channel_answered *answered,
                    void *context)
{
    json_object_update_new(
        target, json_pack("{s:i,s:f,s:i}", "tid", move->tid, "credit", move->credit_s, "cause", move->cause));
    channel_request(home, "move", target, MOVE_PATIENCE_S, answered, context);
}

struct move_end moves_conclude(const struct move *move, const json_t *answer, const char *from,
                               const char *to)
{
    static const char *const causes[] = {"", " for a turn", " to spare its calls the way home",
                                         " for a drain", " on request"};
    const char *failure = answer ? message_text(answer, "error") : "its home did not answer";
    bool is_dry = json_is_true(json_object_get(answer, "dry"));
    struct move_end end = {move->tid, MOVE_ARRIVED, json_number_value(json_object_get(answer, "bytes")),
                           json_number_value(json_object_get(answer, "seconds"))};
    json_t *entry = json_pack("{s:s,s:o,s:s*,s:s,s:s}", "event",
                              is_dry     ? "would move"
                              : *failure ? "fail"
                                         : "move",
                              "tid", json_sprintf("t%x", move->tid), "from", from, "to", to, "note",
                              *failure                      ? failure
                              : move->cause == CAUSE_RELIEF ? "from a heavy host to a light one"
                                                            : causes[move->cause] + 1);
    char worth[64] = "";
    if (move->cause < CAUSE_DRAIN) {
        snprintf(worth, sizeof worth, ", benefit %.2f s, cost %.2f s", move->worth.benefit_s,
                 move->worth.cost_s);
        json_object_update_new(entry,
                               json_pack("{s:f,s:f}", "benefit", round(move->worth.benefit_s * 1e3) / 1e3,
                                         "cost", round(move->worth.cost_s * 1e3) / 1e3));
    }
    if (*failure || is_dry) {
        end.ending =
            json_is_true(json_object_get(answer, "target_failed")) ? MOVE_TARGET_FAILED : MOVE_TASK_STAYED;
        log_line("t%x stays instead of going to %s: %s", move->tid, to,
                 is_dry ? "this is a dry run" : failure);
    } else {
        json_object_update_new(
            entry, json_pack("{s:I,s:f}", "bytes", (json_int_t)end.image_bytes, "seconds", end.frozen_s));
        log_line("moved t%x from %s to %s%s: %.1f MB in %.0f ms%s", move->tid, from, to, causes[move->cause],
                 end.image_bytes / 1e6, end.frozen_s * 1e3, worth);
    }
    journal_record(entry);
    return end;
}
