#include "pvmhook/tick.h"

#include "base/install.h"
#include "migrate/sys.h"
#include "pvmhook/clocks.h"
#include "pvmhook/hook.h"
#include "pvmhook/shortcut.h"
#include "wire/hook_protocol.h"

#include <elf.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/rseq.h>
#include <unistd.h>

enum { MOST_SEGMENTS = 16, SMALLEST_RSEQ_BYTES = 32 };

struct elf_head {
    Elf64_Ehdr file;
    Elf64_Phdr segments[MOST_SEGMENTS];
};

static struct departure departure;
static depart_entry *depart;

/* Everything here runs in a signal handler, which may have interrupted malloc or the dynamic loader. */
static bool load_segment(long fd, const Elf64_Phdr *segment)
{
    uintptr_t start = segment->p_vaddr / PAGE_BYTES * PAGE_BYTES;
    size_t bytes = page_up(segment->p_vaddr + segment->p_memsz) - start;
    int protection =
        PROT_READ | (segment->p_flags & PF_W ? PROT_WRITE : 0) | (segment->p_flags & PF_X ? PROT_EXEC : 0);
    return SYS(mmap, start, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE,
               -1) == (long)start &&
           SYS(pread64, fd, segment->p_vaddr, segment->p_filesz, segment->p_offset) ==
               (long)segment->p_filesz &&
           SYS(mprotect, start, bytes, protection) == 0;
}

static depart_entry *load_restorer(void)
{
    static char path[PATH_MAX];
    static struct elf_head head;
    hook_part_path(path, PART_RESTORER);
    long fd = SYS(open, path, O_RDONLY | O_CLOEXEC);
    bool loaded = SYS(read, fd, &head, sizeof head) == sizeof head && head.file.e_phoff == sizeof head.file &&
                  head.file.e_phnum <= MOST_SEGMENTS;
    for (int i = 0; loaded && i < head.file.e_phnum; i++)
        loaded = head.segments[i].p_type != PT_LOAD || load_segment(fd, &head.segments[i]);
    SYS(close, fd);
    return loaded ? (depart_entry *)(head.file.e_entry + DEPART_ENTRY_OFFSET) : NULL;
}

static void on_tick(int signal, siginfo_t *info, void *context)
{
    (void)signal;
    struct task_page *page = departure.page;
    if (info->si_code != SI_TIMER)
        task_page_note_poke(page);
    if (page->order != ORDER_PENDING)
        return;
    if (depart || (depart = load_restorer()))
        depart(context, &departure);
    page->obstacle = MOVE_NO_RESTORER;
    task_page_swap_order(page, ORDER_PENDING, ORDER_NONE);
}

/* As large as a usual stack, since handlers of the program's may come to run on it; but it counts against the
 * program's limits. */
static size_t signal_stack_bytes(void)
{
    enum { USUAL_BYTES = 8 << 20, LEAST_BYTES = 256 << 10, PART_OF_LIMIT = 1024 };
    struct rlimit space = {0};
    struct rlimit data = {0};
    getrlimit(RLIMIT_AS, &space);
    getrlimit(RLIMIT_DATA, &data);
    return MAX(LEAST_BYTES, MIN(USUAL_BYTES, MIN(space.rlim_cur, data.rlim_cur) / PART_OF_LIMIT));
}

/* The program may be running on a stack that has no room for a signal's frame, such as a coroutine's. */
static bool ensure_signal_stack(void)
{
    size_t bytes = signal_stack_bytes();
    stack_t stack = {0};
    if (sigaltstack(NULL, &stack) == 0 && !(stack.ss_flags & SS_DISABLE))
        return true;
    stack = (stack_t){mmap(NULL, bytes, PROT_READ | PROT_WRITE,
                           MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0),
                      0, bytes};
    return stack.ss_sp != MAP_FAILED && sigaltstack(&stack, NULL) == 0;
}

bool tick_start(struct task_page *page)
{
    hook_path();
    departure = (struct departure){
        .version = PROTOCOL_VERSION,
        .page = page,
        .clocks = clocks_shift(),
        .shortcut = &shortcut,
        .arguments = program_invocation_name,
        .rseq_area = (uintptr_t)__builtin_thread_pointer() + (uintptr_t)__rseq_offset,
        .rseq_bytes = MAX(__rseq_size, SMALLEST_RSEQ_BYTES),
    };
    struct kernel_action action = machine_action(on_tick, SA_RESTART | SA_ONSTACK);
    struct kernel_action old = {0};
    struct sigevent event = {
        .sigev_notify = SIGEV_THREAD_ID, .sigev_signo = TICK_SIGNAL, ._sigev_un._tid = gettid()};
    struct itimerspec period = {{0, TICK_NS}, {0, TICK_NS}};
    /* glibc takes the signal for itself at the first pthread_cancel, and then ignores our ticks. */
    SYS(rt_sigaction, TICK_SIGNAL, NULL, &old, sizeof old.mask);
    return ((uintptr_t)old.handler <= (uintptr_t)SIG_IGN || old.handler == on_tick) &&
           ensure_signal_stack() && SYS(rt_sigaction, TICK_SIGNAL, &action, NULL, sizeof action.mask) == 0 &&
           SYS(timer_create, CLOCK_THREAD_CPUTIME_ID, &event, &departure.tick_timer) == 0 &&
           SYS(timer_settime, departure.tick_timer, 0, &period) == 0;
}
