#include "base/install.h"

#include "base/base.h"

#include <err.h>
#include <libgen.h>
#include <stdlib.h>

char *install_find(const char *to_pkglib, const char *part)
{
    char *self = realpath("/proc/self/exe", NULL);
    if (!self)
        err(1, "cannot read /proc/self/exe");
    char *wanted = format_text("%s/%s/%s", dirname(self), to_pkglib, part);
    char *found = realpath(wanted, NULL);
    if (!found)
        err(1, "the installation is incomplete (run `make install`): %s", wanted);
    free(wanted);
    free(self);
    return found;
}
