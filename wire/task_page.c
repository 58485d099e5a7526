#include "wire/task_page.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/file.h>
#include <unistd.h>

int task_page_create(const char *path, const struct task_page *initial)
{
    /* Written whole now, since a full disk would later mean SIGBUS. The daemon skips shorter files. */
    union {
        char bytes[TASK_PAGE_BYTES];
        struct task_page page;
    } content = {{0}};
    content.page = *initial;
    unlink(path);
    int fd = open(path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (fd < 0)
        return -1;
    if (flock(fd, LOCK_EX | LOCK_NB) == 0 && write(fd, &content, sizeof content) == sizeof content)
        return fd;
    unlink(path);
    close(fd);
    return -1;
}

const char *move_outcome_text(uint32_t outcome)
{
    switch (outcome) {
    case MOVE_DONE:
        return "moved";
    case MOVE_THREADS:
        return "it has more than one thread";
    case MOVE_SHARED_MEMORY:
        return "it has a shared mapping";
    case MOVE_SPECIAL_MEMORY:
        return "it has locked, device or other special memory";
    case MOVE_CPU_TIMER:
        return "it has a timer or a limit on its CPU time";
    case MOVE_TRACED:
        return "it runs under a debugger or an emulator";
    case MOVE_UNREADABLE:
        return "it cannot read all of its own memory";
    case MOVE_NO_DESCRIPTOR:
        return "it has no free file descriptor";
    case MOVE_NO_RESTORER:
        return "it cannot load pvmlb-restorer";
    case MOVE_UNSUPPORTED:
        return "migration needs x86-64 and Linux 5.10 or later";
    case MOVE_NO_MEMORY:
        return "the target has too little memory";
    case MOVE_LIMITS:
        return "the target's stack or memory limit is lower than the task's";
    case MOVE_NO_GUARD:
        return "the target does not allow seccomp filters";
    default:
        return "the connection to the target failed";
    }
}
