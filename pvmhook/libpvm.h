/* The program's own libpvm, however it was loaded. The hook does not link to it. */
#ifndef PVMLB_PVMHOOK_LIBPVM_H
#define PVMLB_PVMHOOK_LIBPVM_H

#include <stdbool.h>
#include <stdio.h>

#include <pvm3.h>
#include <pvmproto.h>

#define LOCAL_PVMD ((int)0x80000000)

enum { REQUEST_LIMIT_BYTES = 16 << 20 };

/* Internal to libpvm. */
int msendrecv(int destination, int tag, int context);

/* clang-format off */
#define LIBPVM_FUNCTIONS(F) \
    F(msendrecv) F(pvm_bufinfo) F(pvm_freebuf) F(pvm_getminfo) F(pvm_getsbuf) F(pvm_upkbyte) \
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

struct reading {
    int sending;
    int receiving;
    int bytes;
};

/* Lets the active send buffer be unpacked, unless it is over the limit. */
bool libpvm_begin_reading(struct reading *reading);
/* Leaves both active buffers as they were. */
void libpvm_end_reading(const struct reading *reading);
/* Unpacks a string, which the caller frees. NULL on failure. */
bool libpvm_read_text(char **text);

#endif
