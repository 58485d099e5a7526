/* Notices that this process has become a PVM task, and when it waits inside libpvm. Both are seen at libc,
 * so they work alike for libpvm3.so, libpvm3.a and dlopen. */
#include "pvmhook/hook.h"
#include "pvmhook/libpvm.h"
#include "pvmhook/own_pvmd.h"
#include "pvmhook/registration.h"
#include "pvmhook/shortcut.h"

#include <arpa/inet.h>
#include <dlfcn.h>
#include <errno.h>
#include <stddef.h>
#include <string.h>
#include <sys/select.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/un.h>

/* pvmd's answer to TM_CONN2, in big-endian words after the frame's and the message's headers. */
enum { TAG_WORD = 5, ACCEPTED_WORD = 12, TID_WORD = 13, PEEKED_WORDS = 14 };

static int enrolling_fd = -1;
static const void *libpvm_select_site;

static int (*real_select)(int, fd_set *, fd_set *, fd_set *, struct timeval *);
static int (*real_connect)(int, const struct sockaddr *, socklen_t);

/* dlsym is not safe in a signal handler, where a program may first call these. */
__attribute__((constructor)) static void find_real_functions(void)
{
    real_select = dlsym(RTLD_NEXT, "select");
    real_connect = dlsym(RTLD_NEXT, "connect");
}

static bool is_pvm_socket(const struct sockaddr *address, socklen_t bytes)
{
    static const char mark[] = "/pvmtmp";
    const struct sockaddr_un *local = (const struct sockaddr_un *)address;
    size_t offset = offsetof(struct sockaddr_un, sun_path);
    return bytes > offset && address->sa_family == AF_UNIX &&
           memmem(local->sun_path, strnlen(local->sun_path, bytes - offset), mark, strlen(mark));
}

INTERPOSED int hooked_connect(int fd, const struct sockaddr *address, socklen_t bytes) __asm__("connect");

int hooked_connect(int fd, const struct sockaddr *address, socklen_t bytes)
{
    if (!real_connect)
        find_real_functions();
    int result = real_connect(fd, address, bytes);
    if (result == 0 && fd < FD_SETSIZE && is_pvm_socket(address, bytes))
        enrolling_fd = fd;
    return result;
}

static void peek_at_enrolment(const void *site)
{
    uint32_t words[PEEKED_WORDS] = {0};
    int saved_errno = errno;
    bool whole = recv(enrolling_fd, words, sizeof words, MSG_PEEK | MSG_DONTWAIT) == sizeof words;
    int tag = (int)ntohl(words[TAG_WORD]);
    /* The first answer is read in two steps, and a direct route's socket has a name of the same kind. */
    if (whole && tag == TM_CONN2 && ntohl(words[ACCEPTED_WORD]) == 1) {
        enrolling_fd = -1;
        libpvm_select_site = site;
        registration_enrolled((int)ntohl(words[TID_WORD]));
        own_pvmd_enrolled();
    }
    errno = saved_errno;
}

/* Enrolment takes a handful of selects. */
static bool is_still_enrolling(void)
{
    enum { MOST_SELECTS = 64 };
    static int selects;
    if (enrolling_fd < 0 || ++selects == MOST_SELECTS) {
        selects = 0;
        enrolling_fd = -1;
    }
    return enrolling_fd >= 0;
}

INTERPOSED int select(int limit, fd_set *readable, fd_set *writable, fd_set *failed, struct timeval *patience)
{
    const void *site = __builtin_return_address(0);
    if (!real_select)
        find_real_functions();
    bool waits = site == libpvm_select_site && registration_begin_wait(patience && !timerisset(patience));
    if (!waits)
        registration_end_wait(); /* in case a handler has jumped out of the last one */
    int result = -1;
#if CAN_MIGRATE
    if (waits)
        result = (int)shortcut_try(SYS_select, limit, readable, writable, failed, patience);
#endif
    if (result < 0)
        result = real_select(limit, readable, writable, failed, patience);
    if (waits)
        registration_end_wait();
    if (result > 0 && readable && is_still_enrolling() && enrolling_fd < limit &&
        FD_ISSET(enrolling_fd, readable))
        peek_at_enrolment(site);
    return result;
}
