#include "wire/checkup.h"

#include "base/files.h"
#include "wire/advice.h"
#include "wire/rundir.h"

#include <netdb.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <wordexp.h>

void checkup_note(json_t *findings, const char *cure, const char *format, ...)
{
    struct error fault;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(fault.text, sizeof fault.text, format, arguments);
    va_end(arguments);
    char *text = printable(fault.text);
    json_array_append_new(findings, json_pack("{s:s,s:s}", "fault", text, "cure", cure));
    free(text);
}

const char *checkup_name(void)
{
    struct utsname system;
    struct addrinfo *found = NULL;
    uname(&system);
    if (getaddrinfo(system.nodename, NULL, &(struct addrinfo){.ai_family = AF_INET}, &found) != 0)
        return FAULT_UNRESOLVED;
    bool is_loopback =
        ntohl(((const struct sockaddr_in *)found->ai_addr)->sin_addr.s_addr) >> IN_CLASSA_NSHIFT ==
        IN_LOOPBACKNET;
    freeaddrinfo(found);
    return is_loopback ? FAULT_LOOPBACK : NULL;
}

void checkup_log(json_t *findings, bool pvmd_is_up)
{
    struct stat log;
    struct stat address;
    /* pvmd writes to its log just before and after it publishes its address. */
    if (stat(rundir_pvmd_log().text, &log) == 0 &&
        (!pvmd_is_up ||
         (stat(rundir_pvmd_file().text, &address) == 0 && log.st_mtime < address.st_mtime - 1)))
        checkup_note(findings, "remove it before PVM next starts",
                     "%s is from an earlier pvmd, so no log is written", rundir_pvmd_log().text);
}

void checkup_program(json_t *findings, const char *path, const char *program)
{
    const char *inherited = getenv("PVM_PATH");
    char *folders = must(strdup(*path ? path : inherited ? inherited : PVM_DEFAULT_PATH));
    bool found = strchr(program, '/') && is_program(program);
    for (char *rest = folders, *folder = NULL; !strchr(program, '/') && (folder = strsep(&rest, ":"));) {
        wordexp_t expanded;
        char *quoted = format_text("\"%s\"", folder);
        if (wordexp(quoted, &expanded, WRDE_NOCMD) == 0) {
            char *file = format_text("%s/%s", expanded.we_wordc > 0 ? expanded.we_wordv[0] : ".", program);
            found |= is_program(file);
            free(file);
            wordfree(&expanded);
        }
        free(quoted);
    }
    free(folders);
    if (!found)
        checkup_note(findings, CURE_NOT_FOUND, FAULT_NOT_FOUND "%s", program,
                     strcmp(program, "pvmgs") == 0 ? ", so every group call fails" : "");
}
