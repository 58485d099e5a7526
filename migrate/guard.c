#include "migrate/guard.h"

#include "migrate/forward.h"
#include "migrate/traveller.h"
#include "migrate/visitor.h"
#include "migrate/visitor_streams.h"

#include <linux/filter.h>
#include <linux/futex.h>
#include <linux/seccomp.h>
#include <sys/mman.h>
#include <sys/prctl.h>

enum { TRAPPED_BY_SECCOMP = 1 };

#define LOAD(offset) BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offset)
#define ALLOW BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)
#define ALLOW_NUMBER(number) BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, number, 0, 1), ALLOW
#define CALLER offsetof(struct seccomp_data, instruction_pointer)
/* Neither range that is allowed crosses a 4 GB boundary, or guard_install fails. */
#define ALLOW_CALLER(range)                                                                                  \
    LOAD(CALLER + 4), BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, (uint32_t)((range).start >> 32), 0, 4),            \
        LOAD(CALLER), BPF_JUMP(BPF_JMP | BPF_JGE | BPF_K, (uint32_t)(range).start, 0, 2),                    \
        BPF_JUMP(BPF_JMP | BPF_JGT | BPF_K, (uint32_t)((range).end - 1), 1, 0), ALLOW

static bool install_filter(void)
{
    struct range own = own_range();
    struct sock_filter program[] = {
        ALLOW_CALLER(own),
        /* The hook corrects what the vDSO says, whether or not that had to ask the kernel. */
        ALLOW_CALLER(traveller.vdso),
        LOAD(offsetof(struct seccomp_data, arch)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, MACHINE_AUDIT_ARCH, 0, 7),
        LOAD(offsetof(struct seccomp_data, nr)),
        ALLOW_NUMBER(SYS_sched_yield),
        ALLOW_NUMBER(SYS_getrandom),
        ALLOW_NUMBER(SYS_getcpu),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_TRAP),
    };
    struct sock_fprog filter = {sizeof program / sizeof *program, program};
    return (!traveller.vdso.end || traveller.vdso.start >> 32 == (traveller.vdso.end - 1) >> 32) &&
           SYS(prctl, PR_SET_NO_NEW_PRIVS, 1) == 0 &&
           SYS(seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_SPEC_ALLOW, &filter) == 0;
}

static bool is_ours(int signal)
{
    return signal == SIGSYS || signal == TICK_SIGNAL;
}

static void install_action(int signal)
{
    struct kernel_action action = traveller.actions[signal];
    action.mask &= ~signal_bit(SIGSYS);
    if (is_ours(signal))
        action = machine_action(machine_visitor_entry, SA_RESTART | SA_ONSTACK);
    SYS(rt_sigaction, signal, &action, NULL, sizeof action.mask);
}

void guard_refresh_action(int signal)
{
    struct kernel_action *action = &traveller.actions[signal];
    struct kernel_action installed = *action;
    if (action->flags & SA_RESETHAND && !is_ours(signal))
        SYS(rt_sigaction, signal, NULL, &installed, sizeof installed.mask);
    action->handler = installed.handler;
}

bool guard_install(void)
{
    for (int signal = 1; signal <= SIGNAL_COUNT; signal++)
        install_action(signal);
    struct sigevent event = {.sigev_notify = SIGEV_SIGNAL, .sigev_signo = TICK_SIGNAL};
    struct itimerspec period = {{0, TICK_NS}, {0, TICK_NS}};
    int timer = 0;
    int probe = 0;
    return visitor_copy_in(&probe, (long)&timer, sizeof probe) &&
           SYS(timer_create, CLOCK_THREAD_CPUTIME_ID, &event, &timer) == 0 &&
           SYS(timer_settime, timer, 0, &period) == 0 && install_filter();
}

static long change_mask(const long arguments[6])
{
    int how = (int)arguments[0];
    uint64_t old = visitor_mask();
    uint64_t given = 0;
    if (arguments[3] != sizeof given || (arguments[1] && (how < SIG_BLOCK || how > SIG_SETMASK)))
        return -EINVAL;
    if (arguments[1] && !visitor_copy_in(&given, arguments[1], sizeof given))
        return -EFAULT;
    if (arguments[1])
        visitor_set_mask(how == SIG_BLOCK ? old | given : how == SIG_UNBLOCK ? old & ~given : given);
    return !arguments[2] || visitor_copy_out(arguments[2], &old, sizeof old) ? 0 : -EFAULT;
}

static long change_action(const long arguments[6])
{
    int signal = (int)arguments[0];
    if (signal < 1 || signal > SIGNAL_COUNT || arguments[3] != sizeof(uint64_t))
        return -EINVAL;
    if (signal == TICK_SIGNAL || signal == TICK_SIGNAL + 1)
        return RESULT_NEEDS_HOME;
    guard_refresh_action(signal);
    struct kernel_action old = traveller.actions[signal];
    if (arguments[1]) {
        struct kernel_action action;
        if (!visitor_copy_in(&action, arguments[1], sizeof action))
            return -EFAULT;
        memcpy(call_memory, &action, sizeof action);
        struct call call = {.number = SYS_rt_sigaction,
                            .arguments = {signal},
                            .pointers = 1 << 1,
                            .returned_from = sizeof action,
                            .sent_bytes = sizeof action};
        /* A signal that has just arrived is still for the old handler. */
        long result = visitor_ask(&call);
        if (result != 0)
            return result;
        traveller.actions[signal] = action;
        install_action(signal);
    }
    return !arguments[2] || visitor_copy_out(arguments[2], &old, sizeof old) ? 0 : -EFAULT;
}

/* The kernel's own break belongs to the restorer. */
static long move_break(uintptr_t wanted)
{
    uintptr_t old_end = page_up(traveller.program_break);
    uintptr_t new_end = page_up(wanted);
    struct range freed = {new_end, old_end};
    bool possible = new_end > old_end ? sys_map((struct range){old_end, new_end}, PROT_READ | PROT_WRITE, 0)
                                      : wanted != 0 && (new_end == old_end || !traveller_has_file_in(freed));
    if (possible) {
        sys_unmap(freed);
        traveller.program_break = wanted;
    }
    return possible || new_end <= old_end ? (long)traveller.program_break : -ENOMEM;
}

/* Whether a call on memory leaves alone the mappings that the deputy keeps. */
static bool stays_in_plain_memory(long number, const long arguments[6])
{
    struct range range = {(uintptr_t)arguments[0], (uintptr_t)(arguments[0] + arguments[1])};
    int advice = (int)arguments[2];
    long flags = arguments[3];
    switch (number) {
    case SYS_mmap:
        return (flags & ~(MAP_FIXED | MAP_FIXED_NOREPLACE | MAP_NORESERVE | MAP_STACK | MAP_32BIT)) ==
                   (MAP_PRIVATE | MAP_ANONYMOUS) &&
               !(flags & MAP_FIXED && traveller_has_file_in(range));
    case SYS_mremap:
        return !(flags & ~MREMAP_MAYMOVE) && !traveller_has_file_in(range);
    case SYS_madvise:
        return advice <= MADV_NOHUGEPAGE && !traveller_has_file_in(range);
    default:
        return !traveller_has_file_in(range);
    }
}

static long answer(long number, const long arguments[6])
{
    bool harmless = false;
    switch (number) {
    case SYS_mmap:
    case SYS_munmap:
    case SYS_mremap:
    case SYS_mprotect:
    case SYS_madvise:
        harmless = stays_in_plain_memory(number, arguments);
        break;
    case SYS_futex:
        harmless = (arguments[1] & FUTEX_CMD_MASK) == FUTEX_WAKE;
        break;
    case SYS_brk:
        return move_break((uintptr_t)arguments[0]);
    case SYS_rt_sigprocmask:
        return change_mask(arguments);
    case SYS_rt_sigaction:
        return change_action(arguments);
    case SYS_getpid:
    case SYS_gettid:
        return traveller.pid;
    case SYS_exit:
    case SYS_exit_group:
        visitor_exit((int)arguments[0]);
    default: {
        long result = visitor_streams_answer(number, arguments);
        return result != RESULT_NEEDS_HOME ? result : forward(number, arguments, 0);
    }
    }
    return harmless ? machine_syscall(number, arguments[0], arguments[1], arguments[2], arguments[3],
                                      arguments[4], arguments[5])
                    : RESULT_NEEDS_HOME;
}

bool guard_answer(const siginfo_t *info)
{
    if (info->si_code != TRAPPED_BY_SECCOMP)
        return false;
    long number = info->si_syscall;
    bool native = info->si_arch == MACHINE_AUDIT_ARCH;
    if (native && number == SYS_rt_sigreturn) {
        /* A frame that was made at home may block SIGSYS. */
        visitor.frame = frame_being_returned_to(visitor.frame);
        visitor_set_mask(visitor_mask());
        return true;
    }
    long arguments[6];
    frame_get_arguments(visitor.frame, arguments);
    long result = native ? answer(number, arguments) : RESULT_NEEDS_HOME;
    /* Home may have more memory, and there the link takes up no descriptor. */
    if (result == -ENOMEM || result == -EMFILE)
        result = RESULT_NEEDS_HOME;
    if (result == RESULT_NEEDS_HOME || result == RESULT_RESTART)
        frame_repeat_call(visitor.frame, number);
    else
        frame_set_result(visitor.frame, result);
    if (result == RESULT_NEEDS_HOME)
        visitor_freeze(FREEZE_NEEDS_HOME);
    return true;
}
