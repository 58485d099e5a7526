/* Debuggers and unwinders recognise a signal frame by exactly these two instructions. */
    .text
    .globl machine_sigreturn
    .hidden machine_sigreturn
    nop
machine_sigreturn:
    movq $15, %rax
    syscall

    .section .note.GNU-stack, "", @progbits
