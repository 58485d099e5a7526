#include "migrate/call_table.h"

#include "migrate/call.h"

#include <asm/ioctls.h>
#include <asm/termbits.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <sys/sysinfo.h>
#include <sys/time.h>
#include <sys/times.h>
#include <sys/utsname.h>

/* clang-format off */
#define VALUE {ARGUMENT_VALUE, 0, 0}
#define FD {ARGUMENT_FD, 0, 0}
#define ONLY_NULL {ARGUMENT_NULL, 0, 0}
#define PATH {ARGUMENT_PATH, 0, 0}
#define OPENED {ARGUMENT_OPENED_PATH, 0, 0}
#define READS(type) {ARGUMENT_INPUT, 0, sizeof(type)}
#define READS_BYTES(position) {ARGUMENT_INPUT, position, 1}
#define CHANGES(type) {ARGUMENT_CHANGED, 0, sizeof(type)}
#define CHANGES_ARRAY(type, position) {ARGUMENT_CHANGED, position, sizeof(type)}
#define FDS {ARGUMENT_FD_SET, 1, 0}
#define ADDRESS {ARGUMENT_ADDRESS, 0, 0}, CHANGES(socklen_t)
#define FILLS(position) {ARGUMENT_OUTPUT, position, 1}

#define SHAPE(traits, ...) {1, traits, {__VA_ARGS__}}
#define QUICK(...) SHAPE(0, __VA_ARGS__)
#define BLOCKS(...) SHAPE(CALL_MAY_BLOCK, __VA_ARGS__)
#define WAITS(...) SHAPE(CALL_MAY_BLOCK | CALL_RESTARTS, __VA_ARGS__)
/* clang-format on */

static const struct call_shape shapes[] = {
    /* Files */
    [SYS_read] = SHAPE(CALL_MAY_BLOCK | CALL_RESTARTS | CALL_CHUNKED, FD, FILLS(3)),
    [SYS_write] = SHAPE(CALL_MAY_BLOCK | CALL_CHUNKED, FD, READS_BYTES(3)),
    [SYS_pread64] = SHAPE(CALL_CHUNKED, FD, FILLS(3)),
    [SYS_pwrite64] = SHAPE(CALL_CHUNKED, FD, READS_BYTES(3)),
    [SYS_open] = BLOCKS(OPENED),
    [SYS_openat] = BLOCKS(FD, OPENED),
    [SYS_creat] = BLOCKS(OPENED),
    [SYS_close] = QUICK(FD),
    [SYS_lseek] = QUICK(FD),
    [SYS_dup] = QUICK(FD),
    [SYS_dup2] = QUICK(FD, FD),
    [SYS_dup3] = QUICK(FD, FD),
    [SYS_pipe] = QUICK(CHANGES(int[2])),
    [SYS_pipe2] = QUICK(CHANGES(int[2])),
    [SYS_flock] = WAITS(FD),
    [SYS_fsync] = QUICK(FD),
    [SYS_fdatasync] = QUICK(FD),
    [SYS_ftruncate] = QUICK(FD),
    [SYS_fallocate] = QUICK(FD),
    [SYS_fadvise64] = QUICK(FD),
    [SYS_fchmod] = QUICK(FD),
    [SYS_fchdir] = QUICK(FD),
    [SYS_getdents64] = QUICK(FD, FILLS(3)),
    [SYS_fstat] = QUICK(FD, CHANGES(struct stat)),
    [SYS_fstatfs] = QUICK(FD, CHANGES(struct statfs)),
    /* Names */
    [SYS_stat] = QUICK(PATH, CHANGES(struct stat)),
    [SYS_lstat] = QUICK(PATH, CHANGES(struct stat)),
    [SYS_newfstatat] = QUICK(FD, PATH, CHANGES(struct stat)),
    [SYS_statx] = QUICK(FD, PATH, VALUE, VALUE, CHANGES(struct statx)),
    [SYS_statfs] = QUICK(PATH, CHANGES(struct statfs)),
    [SYS_access] = QUICK(PATH),
    [SYS_faccessat] = QUICK(FD, PATH),
    [SYS_faccessat2] = QUICK(FD, PATH),
    [SYS_readlink] = QUICK(PATH, FILLS(3)),
    [SYS_readlinkat] = QUICK(FD, PATH, FILLS(4)),
    [SYS_getcwd] = QUICK(FILLS(2)),
    [SYS_chdir] = QUICK(PATH),
    [SYS_mkdir] = QUICK(PATH),
    [SYS_mkdirat] = QUICK(FD, PATH),
    [SYS_rmdir] = QUICK(PATH),
    [SYS_unlink] = QUICK(PATH),
    [SYS_unlinkat] = QUICK(FD, PATH),
    [SYS_rename] = QUICK(PATH, PATH),
    [SYS_renameat] = QUICK(FD, PATH, FD, PATH),
    [SYS_link] = QUICK(PATH, PATH),
    [SYS_symlink] = QUICK(PATH, PATH),
    [SYS_chmod] = QUICK(PATH),
    [SYS_truncate] = QUICK(PATH),
    [SYS_utimensat] = QUICK(FD, PATH, READS(struct timespec[2])),
    [SYS_umask] = QUICK(VALUE),
    /* Sockets */
    [SYS_socket] = QUICK(VALUE),
    [SYS_socketpair] = QUICK(VALUE, VALUE, VALUE, CHANGES(int[2])),
    [SYS_bind] = QUICK(FD, READS_BYTES(3)),
    [SYS_listen] = QUICK(FD),
    [SYS_shutdown] = QUICK(FD),
    [SYS_connect] = BLOCKS(FD, READS_BYTES(3)),
    [SYS_accept] = WAITS(FD, ADDRESS),
    [SYS_accept4] = WAITS(FD, ADDRESS),
    [SYS_getsockname] = QUICK(FD, ADDRESS),
    [SYS_getpeername] = QUICK(FD, ADDRESS),
    [SYS_setsockopt] = QUICK(FD, VALUE, VALUE, READS_BYTES(5)),
    [SYS_getsockopt] = QUICK(FD, VALUE, VALUE, ADDRESS),
    [SYS_sendto] = BLOCKS(FD, READS_BYTES(3), VALUE, VALUE, READS_BYTES(6)),
    [SYS_recvfrom] = BLOCKS(FD, FILLS(3), VALUE, VALUE, ADDRESS),
    /* Waiting. The kernel leaves the time that remains in the time-outs of those that restart. */
    [SYS_select] = WAITS(VALUE, FDS, FDS, FDS, CHANGES(struct timeval)),
    [SYS_pselect6] = WAITS(VALUE, FDS, FDS, FDS, CHANGES(struct timespec), ONLY_NULL),
    [SYS_ppoll] = WAITS(CHANGES_ARRAY(struct pollfd, 2), VALUE, CHANGES(struct timespec), ONLY_NULL),
    [SYS_poll] = BLOCKS(CHANGES_ARRAY(struct pollfd, 2)),
    [SYS_pause] = WAITS(VALUE),
    [SYS_nanosleep] = BLOCKS(READS(struct timespec), CHANGES(struct timespec)),
    [SYS_clock_nanosleep] = BLOCKS(VALUE, VALUE, READS(struct timespec), CHANGES(struct timespec)),
    [SYS_wait4] = WAITS(VALUE, CHANGES(int), VALUE, CHANGES(struct rusage)),
    /* Time. The hook answers for libc's clock functions without a call. */
    [SYS_clock_gettime] = QUICK(VALUE, CHANGES(struct timespec)),
    [SYS_clock_getres] = QUICK(VALUE, CHANGES(struct timespec)),
    [SYS_gettimeofday] = QUICK(CHANGES(struct timeval), CHANGES(struct timezone)),
    [SYS_time] = QUICK(CHANGES(time_t)),
    [SYS_times] = QUICK(CHANGES(struct tms)),
    [SYS_getrusage] = QUICK(VALUE, CHANGES(struct rusage)),
    [SYS_alarm] = QUICK(VALUE),
    [SYS_getitimer] = QUICK(VALUE, CHANGES(struct itimerval)),
    [SYS_setitimer] = QUICK(VALUE, READS(struct itimerval), CHANGES(struct itimerval)),
    [SYS_timer_settime] = QUICK(VALUE, VALUE, READS(struct itimerspec), CHANGES(struct itimerspec)),
    [SYS_timer_gettime] = QUICK(VALUE, CHANGES(struct itimerspec)),
    [SYS_timer_getoverrun] = QUICK(VALUE),
    /* The process and its host */
    [SYS_kill] = QUICK(VALUE),
    [SYS_tgkill] = QUICK(VALUE),
    [SYS_getppid] = QUICK(VALUE),
    [SYS_getpgrp] = QUICK(VALUE),
    [SYS_getpgid] = QUICK(VALUE),
    [SYS_getsid] = QUICK(VALUE),
    [SYS_getuid] = QUICK(VALUE),
    [SYS_geteuid] = QUICK(VALUE),
    [SYS_getgid] = QUICK(VALUE),
    [SYS_getegid] = QUICK(VALUE),
    [SYS_getpriority] = QUICK(VALUE),
    [SYS_getrlimit] = QUICK(VALUE, CHANGES(struct rlimit)),
    [SYS_prlimit64] = QUICK(VALUE, VALUE, ONLY_NULL, CHANGES(struct rlimit)),
    [SYS_sched_getaffinity] = QUICK(VALUE, VALUE, FILLS(2)),
    [SYS_uname] = QUICK(CHANGES(struct utsname)),
    [SYS_sysinfo] = QUICK(CHANGES(struct sysinfo)),
};

static const struct call_shape plain_control = QUICK(FD);

static const struct call_shape *shape_of_fcntl(int command)
{
    static const struct call_shape lock = WAITS(FD, VALUE, CHANGES(struct flock));
    switch (command) {
    case F_DUPFD:
    case F_DUPFD_CLOEXEC:
    case F_GETFD:
    case F_SETFD:
    case F_GETFL:
    case F_SETFL:
        return &plain_control;
    case F_GETLK:
    case F_SETLK:
    case F_SETLKW:
    case F_OFD_GETLK:
    case F_OFD_SETLK:
    case F_OFD_SETLKW:
        return &lock;
    default:
        return NULL;
    }
}

static const struct call_shape *shape_of_ioctl(unsigned request)
{
    static const struct call_shape terminal = QUICK(FD, VALUE, CHANGES(struct termios));
    static const struct call_shape count = QUICK(FD, VALUE, CHANGES(int));
    switch (request) {
    case TCGETS:
        return &terminal;
    case FIONREAD:
        return &count;
    case FIOCLEX:
    case FIONCLEX:
        return &plain_control;
    default:
        return NULL;
    }
}

/* Some options point to further memory, which the deputy does not have. */
static bool is_plain_socket_option(int level, long bytes)
{
    return (level == SOL_SOCKET || level == 6 /* TCP */) && bytes <= (long)sizeof(uint64_t);
}

const struct call_shape *call_shape_of(long number, const long arguments[6])
{
    static const struct call_shape endless_poll = WAITS(CHANGES_ARRAY(struct pollfd, 2));
    int first = (int)arguments[0];
    if (number == SYS_fcntl)
        return shape_of_fcntl((int)arguments[1]);
    if (number == SYS_ioctl)
        return shape_of_ioctl((unsigned)arguments[1]);
    if (number == SYS_poll && (int)arguments[2] < 0)
        return &endless_poll;
    if (number == SYS_setsockopt && !is_plain_socket_option((int)arguments[1], arguments[4]))
        return NULL;
    if (number == SYS_getsockopt && (int)arguments[1] != SOL_SOCKET)
        return NULL;
    if (number == SYS_recvfrom && arguments[3] & MSG_TRUNC)
        return NULL;
    /* The deputy's CPU clocks stand still. */
    if (number == SYS_setitimer && first != ITIMER_REAL)
        return NULL;
    if (number == SYS_clock_nanosleep && (first < 0 || first == CLOCK_PROCESS_CPUTIME_ID))
        return NULL;
    bool listed = number >= 0 && number < (long)(sizeof shapes / sizeof *shapes) && shapes[number].known;
    return listed ? &shapes[number] : NULL;
}
