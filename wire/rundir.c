#include "wire/rundir.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/time.h>
#include <unistd.h>

static struct rundir_path in_pvm_tmp(const char *program, const char *name)
{
    const char *folder = getenv("PVM_TMP");
    const char *machine = getenv("PVM_VMID");
    struct rundir_path path;
    int length = snprintf(path.text, sizeof path.text, "%s/%s.%u%s%s%s%s", folder ? folder : "/tmp", program,
                          getuid(), machine ? "." : "", machine ? machine : "", *name ? "/" : "", name);
    if (length < 0 || (size_t)length >= sizeof path.text)
        path.text[0] = '\0';
    return path;
}

struct rundir_path rundir_path(const char *name)
{
    return in_pvm_tmp("pvmlb", name);
}

struct rundir_path rundir_pvmd_file(void)
{
    return in_pvm_tmp("pvmd", "");
}

struct rundir_path rundir_pvmd_log(void)
{
    return in_pvm_tmp("pvml", "");
}

bool rundir_is_private(void)
{
    struct stat status;
    if (lstat(rundir_path("").text, &status) != 0)
        return false;
    errno = EPERM;
    return S_ISDIR(status.st_mode) && status.st_uid == geteuid() && (status.st_mode & 077) == 0;
}

bool rundir_ensure(void)
{
    if (!*rundir_path(RUNDIR_TASK_PREFIX "v4294967295").text) {
        errno = ENAMETOOLONG;
        return false;
    }
    return (mkdir(rundir_path("").text, 0700) == 0 || errno == EEXIST) && rundir_is_private();
}

int rundir_connect(const char *name, int type, int timeout_ms)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    memcpy(address.sun_path, rundir_path(name).text, sizeof address.sun_path);
    struct timeval patience = {timeout_ms / 1000, timeout_ms % 1000 * 1000L};
    /* A stranger's socket could keep us waiting before we have seen whose it is. */
    int fd = *address.sun_path && rundir_is_private() ? socket(AF_UNIX, type | SOCK_CLOEXEC, 0) : -1;
    if (fd < 0)
        return -1;
    setsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof patience);
    setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);
    if (connect(fd, (struct sockaddr *)&address, sizeof address) == 0 && rundir_trusted_peer(fd))
        return fd;
    int cause = errno;
    close(fd);
    errno = cause;
    return -1;
}

int rundir_trusted_peer(int fd)
{
    struct ucred peer;
    socklen_t size = sizeof peer;
    return getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0 && peer.uid == geteuid() ? peer.pid : 0;
}
