/* The program's own libpvm, however it was loaded. The hook does not link to it. */
#ifndef PVMLB_PVMHOOK_LIBPVM_H
#define PVMLB_PVMHOOK_LIBPVM_H

#include <stdbool.h>
#include <stdio.h>

#include <pvm3.h>
#include <pvmproto.h>

#define LOCAL_PVMD ((int)0x80000000)

/* Two of libpvm's internal functions. */
int msendrecv(int destination, int tag, int context);
int pvmupkstralloc(char **text);

/* clang-format off */
#define LIBPVM_FUNCTIONS(F) \
    F(msendrecv) F(pvmupkstralloc) F(pvm_bufinfo) F(pvm_freebuf) F(pvm_getminfo) F(pvm_getsbuf) \
    F(pvm_mkbuf) F(pvm_mytid) F(pvm_notify) F(pvm_pkint) F(pvm_pkstr) F(pvm_recv) F(pvm_recvf) F(pvm_send) \
    F(pvm_setcontext) F(pvm_setminfo) F(pvm_setopt) F(pvm_setrbuf) F(pvm_setsbuf) F(pvm_upkint)
/* clang-format on */

struct libpvm {
#define DECLARE_POINTER(name) __typeof__(name) *(name);
    LIBPVM_FUNCTIONS(DECLARE_POINTER)
    bool complete;
};

extern struct libpvm libpvm;

/* CALLER is an address inside libpvm. */
void libpvm_bind(const void *caller);

#endif
