#include "migrate/sys.h"

#include <asm/prctl.h>

extern char cancellable_start[], cancellable_end[], cancellable_abandon[];

void frame_cancel_syscall(ucontext_t *frame)
{
    uintptr_t at = frame_code_address(frame);
    if (at >= (uintptr_t)cancellable_start && at < (uintptr_t)cancellable_end)
        frame->uc_mcontext.gregs[REG_RIP] = (greg_t)cancellable_abandon;
}

void frame_get_arguments(const ucontext_t *frame, long arguments[6])
{
    static const int order[] = {REG_RDI, REG_RSI, REG_RDX, REG_R10, REG_R8, REG_R9};
    for (int i = 0; i < 6; i++)
        arguments[i] = frame->uc_mcontext.gregs[order[i]];
}

void frame_repeat_call(ucontext_t *frame, long number)
{
    frame->uc_mcontext.gregs[REG_RIP] -= SYSCALL_INSTRUCTION_BYTES;
    frame->uc_mcontext.gregs[REG_RAX] = number;
}

ucontext_t *frame_being_returned_to(const ucontext_t *frame)
{
    return (ucontext_t *)frame->uc_mcontext.gregs[REG_RSP];
}

bool frame_follows_syscall(const ucontext_t *frame)
{
    const uint8_t *next = (const uint8_t *)frame_code_address(frame);
    return next[-2] == 0x0f && next[-1] == 0x05;
}

void machine_save_thread(struct thread_registers *registers)
{
    SYS(arch_prctl, ARCH_GET_FS, &registers->fs_base);
    SYS(arch_prctl, ARCH_GET_GS, &registers->gs_base);
}

void machine_restore_thread(const struct thread_registers *registers)
{
    SYS(arch_prctl, ARCH_SET_FS, registers->fs_base);
    SYS(arch_prctl, ARCH_SET_GS, registers->gs_base);
}

bool machine_has_extra_state(void)
{
    enum { GET_PERMITTED_STATE = 0x1022, AMX_TILE_DATA = 1 << 18 };
    uint64_t permitted = 0;
    SYS(arch_prctl, GET_PERMITTED_STATE, &permitted);
    return permitted & AMX_TILE_DATA;
}
