#undef _FORTIFY_SOURCE /* which would define read */

#include "pvmhook/shortcut.h"

#include "pvmhook/hook.h"

#include <dlfcn.h>
#include <sys/syscall.h>
#include <unistd.h>

stream_shortcut *volatile shortcut;

static ssize_t (*real_read)(int, void *, size_t);
static ssize_t (*real_write)(int, const void *, size_t);

__attribute__((constructor)) static void find_real_transfers(void)
{
    real_read = dlsym(RTLD_NEXT, "read");
    real_write = dlsym(RTLD_NEXT, "write");
}

INTERPOSED ssize_t read(int fd, void *data, size_t bytes)
{
    long result = shortcut_try(SYS_read, fd, data, (const void *)bytes, NULL, NULL);
    return result >= 0 ? result : real_read ? real_read(fd, data, bytes) : syscall(SYS_read, fd, data, bytes);
}

INTERPOSED ssize_t write(int fd, const void *data, size_t bytes)
{
    long result = shortcut_try(SYS_write, fd, data, (const void *)bytes, NULL, NULL);
    return result >= 0  ? result
           : real_write ? real_write(fd, data, bytes)
                        : syscall(SYS_write, fd, data, bytes);
}
