#include "cli/markup.h"

#include "sense/procfs.h"

#include <errno.h>
#include <math.h>
#include <string.h>
#include <sys/stat.h>

void write_text(FILE *file, const char *text)
{
    for (; *text; text++)
        fprintf(file, strchr("<>&\"'", *text) ? "&#%d;" : "%c", *text);
}

double tick_step(double range)
{
    double power = pow(10, floor(log10(range / 5)));
    return power * (range / power > 30 ? 10 : range / power > 15 ? 5 : range / power > 7 ? 2 : 1);
}

bool may_replace(const char *path, const char *mark, const char *kind, struct error *error)
{
    char start[256];
    struct stat status;
    return stat(path, &status) != 0 || !S_ISREG(status.st_mode) ||
           !procfs_read(start, sizeof start, "%s", path) || strstr(start, mark) ||
           error_set(error, "%s is not %s, so it is not replaced", path, kind);
}

bool write_markup(const char *path, void (*write)(FILE *file, const void *context), const void *context,
                  struct error *error)
{
    FILE *file = fopen(path, "we");
    if (file)
        write(file, context);
    bool failed = !file || ferror(file);
    return (file && fclose(file) == 0 && !failed) ||
           error_set(error, "cannot write %s: %s", path, strerror(errno));
}
