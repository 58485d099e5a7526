/* All that the restorer has in place of libc. Calls return the kernel's value: -errno on failure. */
#ifndef PVMLB_MIGRATE_SYS_H
#define PVMLB_MIGRATE_SYS_H

#include "migrate/x86_64/machine.h"

#include <errno.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>
#include <sys/param.h>
#include <sys/syscall.h>
#include <time.h>

#define SYS(name, ...) SYS_PADDED(SYS_##name, ##__VA_ARGS__, 0, 0, 0, 0, 0, 0, 0)
#define SYS_PADDED(number, a, b, c, d, e, f, ...)                                                            \
    machine_syscall(number, (long)(a), (long)(b), (long)(c), (long)(d), (long)(e), (long)(f))

struct range {
    uintptr_t start;
    uintptr_t end;
};

static inline bool range_overlaps(struct range a, struct range b)
{
    return a.start < b.end && b.start < a.end;
}

static inline uintptr_t page_up(uintptr_t address)
{
    return roundup(address, PAGE_BYTES);
}

static inline long own_pid(void)
{
    return SYS(getpid);
}

static inline uint64_t signal_bit(int signal)
{
    return UINT64_C(1) << (signal - 1);
}

/* The restorer's own code, data and stack. */
struct range own_range(void);
bool is_own_code(const ucontext_t *frame);

_Noreturn void sys_exit(int status);
/* Ends this process by SIGNAL, whatever its handler and mask. */
_Noreturn void sys_die_by(int signal);
void sys_set_mask(uint64_t mask);
int64_t sys_clock_ns(clockid_t clock);
void sys_sleep_ns(int64_t duration_ns);
/* Private zeroed memory, exactly at RANGE, which must be free. */
bool sys_map(struct range range, int protection, int flags);
void sys_unmap(struct range range);

/* Calls VISIT with each line of a file, until it returns false. False if the file cannot be read. */
bool sys_each_line(const char *path, bool (*visit)(const char *line, void *state), void *state);
/* What follows PREFIX and any blanks, or NULL if TEXT does not start with it. */
const char *text_after(const char *text, const char *prefix);
bool text_contains(const char *text, const char *part);
/* Reads a number and steps past the character that ends it. */
uint64_t text_number(const char **text, unsigned base);

#endif
