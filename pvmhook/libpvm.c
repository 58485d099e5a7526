#include "pvmhook/libpvm.h"

#include <dlfcn.h>
#include <stdlib.h>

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

bool libpvm_begin_reading(struct reading *reading)
{
    reading->sending = libpvm.pvm_getsbuf();
    /* This also makes libpvm work out the length, without which nothing can be unpacked. */
    if (libpvm.pvm_bufinfo(reading->sending, &reading->bytes, NULL, NULL) < 0 ||
        reading->bytes > REQUEST_LIMIT_BYTES)
        return false;
    reading->receiving = libpvm.pvm_setrbuf(reading->sending);
    return true;
}

void libpvm_end_reading(const struct reading *reading)
{
    libpvm.pvm_setrbuf(reading->receiving);
    libpvm.pvm_setsbuf(reading->sending);
}

bool libpvm_read_text(char **text)
{
    int bytes = 0;
    bool fits = libpvm.pvm_upkint(&bytes, 1, 1) >= 0 && bytes > 0 && bytes <= REQUEST_LIMIT_BYTES;
    *text = fits ? malloc((size_t)bytes) : NULL;
    if (*text && (libpvm.pvm_upkbyte(*text, bytes, 1) < 0 || (*text)[bytes - 1] != '\0')) {
        free(*text);
        *text = NULL;
    }
    return *text != NULL;
}
