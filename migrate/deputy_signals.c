#include "migrate/deputy_signals.h"

#include "migrate/traveller.h"

#include <fcntl.h>
#include <sys/select.h>
#include <sys/socket.h>

/* glibc's other private signal. */
enum { LINK_SIGNAL = TICK_SIGNAL + 1 };

static volatile int interrupted;
static volatile bool has_caught;
static volatile bool holding_back; /* the kernel's mask is fuller than the task's */
static siginfo_t caught_signal;
static uint64_t task_mask;

static uint64_t without_own_signals(uint64_t mask)
{
    return mask & ~(signal_bit(TICK_SIGNAL) | signal_bit(LINK_SIGNAL));
}

static void catch_signal(int signal, siginfo_t *info, void *context)
{
    if (signal == TICK_SIGNAL) {
        task_page_note_poke(traveller.departure.page);
    } else if (signal != LINK_SIGNAL) {
        caught_signal = *info;
        has_caught = holding_back = true;
        *frame_mask(context) = without_own_signals(UINT64_MAX);
    }
    interrupted = true;
    frame_cancel_syscall(context);
}

static long set_action(int signal, const struct kernel_action *action)
{
    return SYS(rt_sigaction, signal, action, NULL, sizeof action->mask);
}

long deputy_signals_mirror(int signal, const struct kernel_action *action)
{
    if ((uintptr_t)action->handler <= (uintptr_t)SIG_IGN)
        return set_action(signal, action);
    uint64_t kept = action->flags & (SA_RESTART | SA_RESETHAND | SA_NOCLDSTOP | SA_NOCLDWAIT);
    struct kernel_action catcher = machine_action(catch_signal, kept);
    return set_action(signal, &catcher);
}

static void set_tick(long period_ns)
{
    struct itimerspec period = {{0, period_ns}, {0, period_ns}};
    SYS(timer_settime, traveller.departure.tick_timer, 0, &period);
}

void deputy_signals_take_over(void)
{
    set_tick(0);
    for (int signal = 1; signal <= SIGNAL_COUNT; signal++)
        if ((uintptr_t)traveller.actions[signal].handler > (uintptr_t)SIG_IGN)
            deputy_signals_mirror(signal, &traveller.actions[signal]);
    struct kernel_action catcher = machine_action(catch_signal, SA_RESTART);
    set_action(TICK_SIGNAL, &catcher);
    set_action(LINK_SIGNAL, &catcher);
    holding_back = true;
    traveller.departure.page->wait = TASK_BUSY;
}

void deputy_signals_hand_back(void)
{
    uint64_t link_signal = signal_bit(LINK_SIGNAL);
    struct timespec no_time = {0};
    while (SYS(rt_sigtimedwait, &link_signal, NULL, &no_time, sizeof link_signal) > 0)
        ;
    /* The others are right already, and setting them again would discard a signal that is pending. */
    for (int signal = 1; signal <= SIGNAL_COUNT; signal++)
        if ((uintptr_t)traveller.actions[signal].handler > (uintptr_t)SIG_IGN || signal == LINK_SIGNAL)
            set_action(signal, &traveller.actions[signal]);
    set_tick(TICK_NS);
}

void deputy_signals_set_mask(uint64_t mask)
{
    if (mask == task_mask && !holding_back)
        return;
    /* Else a signal caught between the test and the new mask could be overwritten by the next. */
    if (!holding_back)
        sys_set_mask(without_own_signals(UINT64_MAX));
    task_mask = mask;
    holding_back = has_caught;
    if (!has_caught)
        sys_set_mask(without_own_signals(mask));
}

uint64_t deputy_signals_last_mask(void)
{
    return task_mask;
}

void deputy_signals_block_all(void)
{
    sys_set_mask(UINT64_MAX);
    holding_back = true;
}

bool deputy_signals_take(siginfo_t *caught)
{
    if (!has_caught)
        return false;
    *caught = caught_signal;
    has_caught = false;
    return true;
}

void deputy_signals_watch(int fd)
{
    SYS(fcntl, fd, F_SETOWN, own_pid());
    SYS(fcntl, fd, F_SETSIG, LINK_SIGNAL);
}

static void begin_wait(bool pokeable)
{
    interrupted = false;
    if (has_caught)
        interrupted = true;
    if (pokeable)
        traveller.departure.page->wait = TASK_WAITING;
}

static void end_wait(void)
{
    for (int ms = 0; !task_page_end_wait(traveller.departure.page); ms++) {
        if (ms == POKE_PATIENCE_MS)
            task_page_note_poke(traveller.departure.page);
        sys_sleep_ns(1000000);
    }
}

bool deputy_signals_await(struct link *task)
{
    begin_wait(true);
    bool ready = link_await(task, &interrupted);
    end_wait();
    return ready;
}

/* Hides an interruption, unless a signal for the task caused it. */
static long unless_for_the_task(long result)
{
    return result == -EINTR && !has_caught && interrupted ? RESULT_RESTART : result;
}

static long call_until_interrupted(struct link *task, long number, const long arguments[6], bool restarts)
{
    begin_wait(restarts);
    SYS(fcntl, task->fd, F_SETFL, O_ASYNC);
    long result =
        link_poll(task) ? RESULT_RESTART : machine_cancellable_syscall(number, arguments, &interrupted);
    SYS(fcntl, task->fd, F_SETFL, 0);
    end_wait();
    return unless_for_the_task(result);
}

/* Whether (fd, buffer, count) is all transferred unless a signal comes. */
static bool transfers_all(long number, const long arguments[6])
{
    return number == SYS_write || number == SYS_sendto ||
           (number == SYS_recvfrom && (arguments[3] & (MSG_WAITALL | MSG_PEEK)) == MSG_WAITALL);
}

long deputy_signals_blocking_call(struct link *task, long number, const long arguments[6], bool restarts)
{
    long result = call_until_interrupted(task, number, arguments, restarts);
    /* A reset of the link must not shorten a transfer. */
    while (result > 0 && result < arguments[2] && transfers_all(number, arguments) && interrupted &&
           !has_caught && !link_has_input(task)) {
        long rest[6] = {arguments[0], arguments[1] + result, arguments[2] - result,
                        arguments[3], arguments[4],          arguments[5]};
        long more = call_until_interrupted(task, number, rest, restarts);
        result += MAX(more, 0);
    }
    return result;
}

long deputy_signals_select(struct link *task, long number, const long arguments[6])
{
    fd_set sets[2] = {0};
    size_t set_bytes = roundup((size_t)arguments[0], 64) / 8;
    for (int i = 0; i < 2; i++)
        memcpy(&sets[i], (const void *)arguments[1 + i], set_bytes);
    FD_SET(task->fd, &sets[0]);
    long widened[6] = {MAX(arguments[0], task->fd + 1), (long)&sets[0], (long)&sets[1], 0, arguments[4]};
    begin_wait(true);
    long result =
        link_has_input(task) ? RESULT_RESTART : machine_cancellable_syscall(number, widened, &interrupted);
    end_wait();
    if (result > 0 && FD_ISSET(task->fd, &sets[0]))
        return RESULT_RESTART;
    for (int i = 0; i < 2 && result >= 0; i++)
        memcpy((void *)arguments[1 + i], &sets[i], set_bytes);
    return unless_for_the_task(result);
}
