#include "migrate/sys.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/mman.h>

extern char image_start[] __asm__("__executable_start");
extern char image_end[] __asm__("_end");

struct range own_range(void)
{
    return (struct range){(uintptr_t)image_start, page_up((uintptr_t)image_end)};
}

bool is_own_code(const ucontext_t *frame)
{
    uintptr_t at = frame_code_address(frame);
    return range_overlaps(own_range(), (struct range){at, at + 1});
}

void sys_exit(int status)
{
    for (;;)
        SYS(exit_group, status);
}

void sys_die_by(int signal)
{
    struct kernel_action by_default = {0};
    SYS(rt_sigaction, signal, &by_default, NULL, sizeof(uint64_t));
    SYS(kill, own_pid(), signal);
    sys_set_mask(~signal_bit(signal));
    sys_exit(128 + signal);
}

void sys_set_mask(uint64_t mask)
{
    SYS(rt_sigprocmask, SIG_SETMASK, &mask, NULL, sizeof mask);
}

int64_t sys_clock_ns(clockid_t clock)
{
    struct timespec now = {0};
    SYS(clock_gettime, clock, &now);
    return now.tv_sec * 1000000000 + now.tv_nsec;
}

void sys_sleep_ns(int64_t duration_ns)
{
    struct timespec duration = {duration_ns / 1000000000, duration_ns % 1000000000};
    SYS(nanosleep, &duration);
}

bool sys_map(struct range range, int protection, int flags)
{
    return SYS(mmap, range.start, range.end - range.start, protection,
               flags | MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1) == (long)range.start;
}

void sys_unmap(struct range range)
{
    if (range.start < range.end)
        SYS(munmap, range.start, range.end - range.start);
}

bool sys_each_line(const char *path, bool (*visit)(const char *line, void *state), void *state)
{
    long fd = SYS(open, path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return false;
    char block[4096] = {0};
    char line[PATH_MAX + 256];
    size_t length = 0;
    long got = 0;
    bool wanted = true;
    while (wanted && (got = SYS(read, fd, block, sizeof block)) > 0) {
        for (long i = 0; i < got && wanted; i++) {
            if (block[i] == '\n') {
                line[length] = '\0';
                length = 0;
                wanted = visit(line, state);
            } else if (length < sizeof line - 1) {
                line[length++] = block[i];
            }
        }
    }
    SYS(close, fd);
    return got >= 0;
}

const char *text_after(const char *text, const char *prefix)
{
    while (*prefix)
        if (*text++ != *prefix++)
            return NULL;
    while (*text == ' ' || *text == '\t')
        text++;
    return text;
}

bool text_contains(const char *text, const char *part)
{
    for (; *text; text++)
        if (*text == *part && text_after(text, part))
            return true;
    return false;
}

uint64_t text_number(const char **text, unsigned base)
{
    uint64_t value = 0;
    while (**text) {
        char letter = *(*text)++;
        unsigned digit = letter >= 'a'   ? (unsigned)(letter - 'a' + 10)
                         : letter <= '9' ? (unsigned)(letter - '0')
                                         : base;
        if (digit >= base)
            break;
        value = value * base + digit;
    }
    return value;
}
