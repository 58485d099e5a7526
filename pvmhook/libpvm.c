#include "pvmhook/libpvm.h"

#include <dlfcn.h>

struct libpvm libpvm;

void libpvm_bind(const void *caller)
{
    if (libpvm.msendrecv)
        return;
    /* RTLD_NEXT alone would miss a libpvm that an interpreter has loaded with RTLD_LOCAL. */
    Dl_info origin;
    void *library = dladdr(caller, &origin) ? dlopen(origin.dli_fname, RTLD_LAZY | RTLD_NOLOAD) : NULL;
    libpvm.complete = true;
#define BIND(name)                                                                                           \
    libpvm.name = dlsym(library ? library : RTLD_NEXT, #name);                                               \
    libpvm.complete &= libpvm.name != NULL;
    LIBPVM_FUNCTIONS(BIND)
}
