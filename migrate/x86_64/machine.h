/* Registers, signal frames and system calls on x86-64. */
#ifndef PVMLB_MIGRATE_MACHINE_H
#define PVMLB_MIGRATE_MACHINE_H

#include <linux/audit.h>
#include <signal.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/ucontext.h>

#define MACHINE_AUDIT_ARCH AUDIT_ARCH_X86_64
#define MACHINE_RSEQ_SIGNATURE 0x53053053
#define USER_SPACE_END UINT64_C(0x7ffffffff000)
#define ACTION_HAS_RESTORER 0x04000000

enum {
    PAGE_BYTES = 4096,
    SYSCALL_INSTRUCTION_BYTES = 2,
    /* In place of a call's result: it was not made, or must be made again. No real call returns this. */
    RESULT_RESTART = -512,
};

typedef void signal_handler(int signal, siginfo_t *info, void *context);

struct kernel_action {
    signal_handler *handler;
    uint64_t flags;
    void (*restorer)(void);
    uint64_t mask;
};

/* The registers that a signal frame does not hold. */
struct thread_registers {
    uint64_t fs_base;
    uint64_t gs_base;
};

static inline long machine_syscall(long number, long a, long b, long c, long d, long e, long f)
{
    register long r10 __asm__("r10") = d;
    register long r8 __asm__("r8") = e;
    register long r9 __asm__("r9") = f;
    __asm__ volatile("syscall"
                     : "+a"(number)
                     : "D"(a), "S"(b), "d"(c), "r"(r10), "r"(r8), "r"(r9)
                     : "rcx", "r11", "memory");
    return number;
}

/* In sigreturn.S, which the hook shares: where a handler returns to. */
void machine_sigreturn(void);

/* An action that runs HANDLER with every signal blocked, glibc's own too. */
static inline struct kernel_action machine_action(signal_handler *handler, uint64_t flags)
{
    return (struct kernel_action){handler, flags | SA_SIGINFO | ACTION_HAS_RESTORER, machine_sigreturn,
                                  UINT64_MAX};
}

static inline uint64_t *frame_mask(ucontext_t *frame)
{
    return (uint64_t *)&frame->uc_sigmask;
}

static inline uintptr_t frame_code_address(const ucontext_t *frame)
{
    return (uintptr_t)frame->uc_mcontext.gregs[REG_RIP];
}

static inline void frame_set_result(ucontext_t *frame, long result)
{
    frame->uc_mcontext.gregs[REG_RAX] = result;
}

/* In entry.S. */
_Noreturn void machine_resume(ucontext_t *frame);
/* Runs visitor_on_signal on the restorer's own stack. */
signal_handler machine_visitor_entry;
/* Makes the call unless *CANCELLED is set, in which case it returns RESULT_RESTART. */
long machine_cancellable_syscall(long number, const long arguments[6], const volatile int *cancelled);

/* For a handler that has just set *CANCELLED: catches a call that was past the check, or due to restart. */
void frame_cancel_syscall(ucontext_t *frame);
void frame_get_arguments(const ucontext_t *frame, long arguments[6]);
/* Makes the task repeat the call that was trapped. */
void frame_repeat_call(ucontext_t *frame, long number);
/* The frame that a trapped rt_sigreturn was about to resume. */
ucontext_t *frame_being_returned_to(const ucontext_t *frame);
bool frame_follows_syscall(const ucontext_t *frame);

void machine_save_thread(struct thread_registers *registers);
void machine_restore_thread(const struct thread_registers *registers);
/* Whether the process has register state that another process may not load without asking. */
bool machine_has_extra_state(void);

#endif
