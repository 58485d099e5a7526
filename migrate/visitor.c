#include "migrate/visitor.h"

#include "migrate/guard.h"
#include "migrate/image.h"
#include "migrate/onward.h"
#include "migrate/traveller.h"
#include "migrate/visitor_streams.h"

#include <poll.h>
#include <sys/uio.h>
#include <sys/wait.h>

enum { EVICTION_CHECK_MS = 200, HOME_RETRY_NS = 500000000 };

struct visitor visitor;
char call_memory[CALL_MEMORY_BYTES] __attribute__((aligned(16)));

static uint32_t notices_seen;
static bool halt_asked;
static bool mask_is_told;
static uint64_t told_mask;

uint64_t visitor_mask(void)
{
    return *frame_mask(visitor.frame) | (visitor.blocks_sigsys ? signal_bit(SIGSYS) : 0);
}

void visitor_set_mask(uint64_t mask)
{
    /* A trap with SIGSYS blocked would kill the task. */
    visitor.blocks_sigsys = mask & signal_bit(SIGSYS);
    *frame_mask(visitor.frame) = mask & ~(signal_bit(SIGSYS) | signal_bit(SIGKILL) | signal_bit(SIGSTOP));
}

static bool copy(long number, void *ours, long theirs, size_t bytes)
{
    struct iovec local = {ours, bytes};
    struct iovec remote = {(void *)theirs, bytes};
    return bytes == 0 ||
           machine_syscall(number, visitor.pid, (long)&local, 1, (long)&remote, 1, 0) == (long)bytes;
}

bool visitor_copy_in(void *to, long address, size_t bytes)
{
    return visitor.trusts_addresses ? memcpy(to, (const void *)address, bytes) != NULL
                                    : copy(SYS_process_vm_readv, to, address, bytes);
}

bool visitor_copy_out(long address, const void *from, size_t bytes)
{
    return visitor.trusts_addresses ? memcpy((void *)address, from, bytes) != NULL
                                    : copy(SYS_process_vm_writev, (void *)from, address, bytes);
}

static void raise_here(const siginfo_t *info)
{
    SYS(rt_tgsigqueueinfo, visitor.pid, visitor.pid, info->si_signo, info);
    visitor.signal_raised = true;
}

/* Reads one message. Deals with those that may come at any time, and then returns type 0. */
static struct message next_message(void)
{
    struct message message = link_next(&visitor.deputy);
    siginfo_t info;
    int64_t jump_ns = 0;
    int64_t clocks_ns[SHIFTED_CLOCKS];
    switch (message.type) {
    case 0: /* The deputy has ended, or the task now runs elsewhere. */
        sys_exit(0);
    case MESSAGE_PREVIEW:
        visitor_streams_receive(message);
        return (struct message){0};
    case MESSAGE_CLOCK_SET:
        if (link_read_payload(&visitor.deputy, message, &jump_ns, sizeof jump_ns))
            traveller_step_wall_clocks(jump_ns);
        return (struct message){0};
    case MESSAGE_CLOCKS:
        if (link_read_payload(&visitor.deputy, message, clocks_ns, sizeof clocks_ns))
            traveller_catch_up_clocks(clocks_ns);
        return (struct message){0};
    case MESSAGE_SIGNAL:
        if (link_read_payload(&visitor.deputy, message, &info, sizeof info))
            raise_here(&info);
        mask_is_told = false;
        break;
    case MESSAGE_HALT:
        halt_asked = true;
        break;
    default:
        return message;
    }
    notices_seen++;
    return (struct message){0};
}

static struct message next_answer(void)
{
    struct message message = {0};
    while (!message.type)
        message = next_message();
    return message;
}

static bool is_evicted(void)
{
    return traveller.departure.page->order != ORDER_NONE;
}

static bool read_resident_bytes(const char *line, void *bytes)
{
    text_number(&line, 10);
    *(int64_t *)bytes = (int64_t)text_number(&line, 10) * PAGE_BYTES;
    return false;
}

/* Here it would be killed for lack of memory that its home may well have. */
static bool has_outgrown_host(void)
{
    static long faults_seen;
    struct rusage usage = {0};
    int64_t resident_bytes = 0;
    SYS(getrusage, RUSAGE_SELF, &usage);
    if (usage.ru_minflt == faults_seen)
        return false;
    faults_seen = usage.ru_minflt;
    return sys_each_line("/proc/self/statm", read_resident_bytes, &resident_bytes) &&
           resident_bytes > traveller.departure.page->room_bytes;
}

static void wait_unless_evicted(void)
{
    struct pollfd link = {.fd = visitor.deputy.fd, .events = POLLIN};
    while (!link_has_input(&visitor.deputy)) {
        if (SYS(poll, &link, 1, EVICTION_CHECK_MS) != 0) {
            link_poll(&visitor.deputy);
        } else if (is_evicted()) {
            link_send(&visitor.deputy, MESSAGE_CANCEL, NULL, 0);
            return;
        }
    }
}

long visitor_ask(struct call *call)
{
    visitor_streams_settle();
    call->mask = told_mask = visitor_mask();
    call->notices_seen = notices_seen;
    mask_is_told = true;
    traveller.departure.page->calls += !(call->traits & CALL_PREVIEWS);
    link_queue(&visitor.deputy, MESSAGE_CALL, call, sizeof *call, call_memory, call->sent_bytes);
    link_flush(&visitor.deputy);
    mend_mark(&visitor.deputy);
    if (call->traits & CALL_RESTARTS)
        wait_unless_evicted();

    struct message answer = next_answer();
    int64_t result = 0;
    link_read(&visitor.deputy, &result, sizeof result);
    answer.bytes -= (uint32_t)sizeof result;
    if (answer.type != MESSAGE_RESULT ||
        !link_read_payload(&visitor.deputy, answer, call_memory + call->returned_from,
                           call_returned_bytes(call, result)))
        sys_exit(0);
    mend_forget_to_mark(&visitor.deputy);
    if (result == RESULT_RESTART)
        mask_is_told = false;
    return result;
}

long visitor_insist(struct call *call)
{
    long result = RESULT_RESTART;
    while (result == RESULT_RESTART)
        result = visitor_ask(call);
    return result;
}

static void collect_pending_signals(void)
{
    uint64_t wanted = ~signal_bit(TICK_SIGNAL);
    struct timespec no_time = {0};
    while (traveller.pending_count < MAX_PENDING &&
           SYS(rt_sigtimedwait, &wanted, &traveller.pending[traveller.pending_count], &no_time,
               sizeof wanted) > 0)
        traveller.pending_count++;
}

static struct move_report send_image(struct link *link, const struct held_files *held)
{
    struct move_report report = {0};
    traveller_freeze(visitor.frame);
    collect_pending_signals();
    for (int signal = 1; signal <= SIGNAL_COUNT; signal++)
        guard_refresh_action(signal);
    uint64_t mask = visitor_mask();
    *frame_mask(visitor.frame) = mask;
    report.outcome =
        image_send(link, regions_read((uintptr_t)traveller.departure.page, true), held, &report.image_bytes);
    visitor_set_mask(mask);
    return report;
}

static void send_home(void)
{
    mend_begin_image(&visitor.deputy);
    send_image(&visitor.deputy, NULL);
    mend_end_image(&visitor.deputy);
}

static void send_onward(struct message message)
{
    struct directions directions;
    if (!link_read_payload(&visitor.deputy, message, &directions, sizeof directions))
        return;
    struct link *target = onward_connect(&directions.door);
    struct move_report report = send_image(target, &directions.held);
    link_close(target);
    link_send(&visitor.deputy, MESSAGE_SENT, &report, sizeof report);
}

void visitor_freeze(enum freeze_cause cause)
{
    uint32_t value = cause;
    visitor_streams_settle();
    link_send(&visitor.deputy, MESSAGE_FROZEN, &value, sizeof value);
    struct message answer = next_answer();
    if (answer.type == MESSAGE_SEND_HOME)
        send_home();
    if (answer.type == MESSAGE_SEND_ONWARD)
        send_onward(answer);
    if (answer.type != MESSAGE_STAY)
        next_answer();
    traveller_release_signals();
    halt_asked = mask_is_told = false;
    /* Home lacked the memory for the task, or the connection was reset. */
    if (cause != FREEZE_ASKED)
        sys_sleep_ns(HOME_RETRY_NS);
}

void visitor_exit(int status)
{
    int32_t wait_status = W_EXITCODE(status & 0xff, 0);
    visitor_streams_settle();
    link_send_last(&visitor.deputy, MESSAGE_EXIT, &wait_status, sizeof wait_status);
    sys_exit(0);
}

void visitor_on_signal(int signal, siginfo_t *info, ucontext_t *frame)
{
    if (signal == TICK_SIGNAL && is_own_code(frame))
        machine_resume(frame);
    visitor.frame = frame;
    visitor.signal_raised = false;
    if (signal == TICK_SIGNAL) {
        visitor_streams_flush();
        while (link_poll(&visitor.deputy))
            next_message();
        if (traveller_can_freeze(frame) && has_outgrown_host())
            visitor_freeze(FREEZE_NEEDS_HOME);
    } else if (!guard_answer(info)) {
        /* A real SIGSYS is for the program's own handler, which only home has installed. */
        raise_here(info);
        visitor_freeze(FREEZE_NEEDS_HOME);
    }
    if (traveller_can_freeze(visitor.frame) && (halt_asked || is_evicted()))
        visitor_freeze(halt_asked ? FREEZE_ASKED : FREEZE_EVICTED);
    /* A handler is about to change the mask anyway, and a stream of signals must not keep it from running. */
    if (!visitor.signal_raised && (!mask_is_told || told_mask != visitor_mask()))
        visitor_insist(&(struct call){.number = CALL_NOTHING});
    machine_resume(visitor.frame);
}
