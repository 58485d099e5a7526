/* The ways into and out of the restorer. It always runs on its own stack, because the task's is part of
 * the image. No entry is re-entered: each runs with all signals blocked. */
    .bss
    .balign 16
    .skip 128 * 1024
stack_top:

    .text
    .globl _start, machine_visitor_entry, machine_resume, machine_cancellable_syscall
    .globl cancellable_start, cancellable_end, cancellable_abandon, memcpy, memset

_start:
    leaq stack_top(%rip), %rsp
    call restorer_main

    .org _start + 16 /* DEPART_ENTRY_OFFSET */
    leaq stack_top(%rip), %rsp
    call depart

machine_visitor_entry:
    leaq stack_top(%rip), %rsp
    call visitor_on_signal

machine_resume:
    movq %rdi, %rsp
    jmp machine_sigreturn

machine_cancellable_syscall:
    movq %rdi, %rax
    movq %rdx, %r11
    movq (%rsi), %rdi
    movq 16(%rsi), %rdx
    movq 24(%rsi), %r10
    movq 32(%rsi), %r8
    movq 40(%rsi), %r9
    movq 8(%rsi), %rsi
cancellable_start:
    cmpl $0, (%r11)
    jne cancellable_abandon
    syscall
cancellable_end:
    ret
cancellable_abandon:
    movq $-512, %rax /* RESULT_RESTART */
    ret

/* The compiler expects these two even without libc. */
memcpy:
    movq %rdi, %rax
    movq %rdx, %rcx
    rep movsb
    ret

memset:
    movq %rdi, %r8
    movl %esi, %eax
    movq %rdx, %rcx
    rep stosb
    movq %r8, %rax
    ret

    .section .note.GNU-stack, "", @progbits
