#include "wire/control.h"

#include "sense/process.h"
#include "wire/advice.h"
#include "wire/channel.h"
#include "wire/hook_protocol.h"
#include "wire/rundir.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

struct call {
    struct channel *channel;
    json_t *answer;
    bool was_closed;
};

static void on_answer(json_t *answer, void *context)
{
    struct call *call = context;
    call->answer = json_incref(answer);
    channel_set_owner(call->channel, NULL);
    channel_close(call->channel);
}

static void on_closed(struct channel *channel)
{
    struct call *call = channel_owner(channel);
    if (call)
        call->was_closed = true;
}

static void exchange(struct call *call, int fd, const char *type, json_t *message, double patience_s)
{
    static const struct channel_role role = {.closed = on_closed};
    struct event_base *events = must(event_base_new());
    /* A program that `pvmlb run` executes must get the disposition that we were given. */
    sighandler_t on_pipe = signal(SIGPIPE, SIG_IGN);
    call->channel = channel_open_local(events, fd, &role);
    channel_set_owner(call->channel, call);
    channel_request(call->channel, type, message, patience_s, on_answer, call);
    event_base_dispatch(events);
    event_base_free(events);
    signal(SIGPIPE, on_pipe);
}

json_t *control_call(const char *type, json_t *message, double patience_s, struct error *error)
{
    struct call call = {0};
    int fd = rundir_connect(RUNDIR_CONTROL, SOCK_STREAM, HOOK_PATIENCE_MS);
    call.was_closed = fd < 0 && errno != EAGAIN;
    if (fd >= 0)
        exchange(&call, fd, type, message, patience_s);
    else
        json_decref(message);

    const char *refusal = json_string_value(json_object_get(call.answer, "error"));
    if (call.answer && !refusal)
        return call.answer;
    if (refusal)
        error_set(error, "%s", refusal);
    else if (call.was_closed)
        error_set(error, "no daemon is running on this host; start one with `pvmlb start`");
    else
        error_set(error, "the daemon on this host does not answer; see %s", rundir_path(RUNDIR_LOG).text);
    int cause = refusal ? EREMOTE : call.was_closed ? ECONNREFUSED : ETIMEDOUT;
    json_decref(call.answer);
    errno = cause;
    return NULL;
}

bool control_kill_daemon(bool only_if_stopped)
{
    int fd = rundir_connect(RUNDIR_CONTROL, SOCK_STREAM, HOOK_PATIENCE_MS);
    if (fd < 0)
        return false;
    int pid = rundir_trusted_peer(fd);
    bool is_killed = pid && (!only_if_stopped || process_is_stopped(pid)) && kill(pid, SIGKILL) == 0;
    /* The connection ends with its listener. */
    if (is_killed)
        poll(&(struct pollfd){fd, POLLIN, 0}, 1, 1000);
    close(fd);
    return is_killed;
}

bool rundir_make(struct error *error)
{
    if (rundir_ensure())
        return true;
    if (errno == ENAMETOOLONG)
        return error_set(error, FAULT_LONG_TMP "; " CURE_LONG_TMP);
    if (errno == EPERM)
        return error_set(error, "%s is not a private folder of yours; remove it, or set PVM_TMP",
                         rundir_path("").text);
    return error_set(error, "cannot make %s: %s", rundir_path("").text, strerror(errno));
}

int rundir_lock(struct error *error)
{
    if (!rundir_make(error))
        return -1;
    /* The folder itself is locked, which leaves no file behind. */
    int fd = open(rundir_path("").text, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (fd < 0 || flock(fd, LOCK_EX) != 0) {
        error_set(error, "cannot lock %s: %s", rundir_path("").text, strerror(errno));
        return -1;
    }
    return fd;
}

bool rundir_is_locked(void)
{
    int fd = open(rundir_path("").text, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    bool is_locked = fd >= 0 && flock(fd, LOCK_SH | LOCK_NB) != 0;
    if (fd >= 0)
        close(fd);
    return is_locked;
}
