#include "migrate/deputy.h"

#include "migrate/call.h"
#include "migrate/deputy_signals.h"
#include "migrate/deputy_streams.h"
#include "migrate/home_memory.h"
#include "migrate/image.h"
#include "migrate/onward.h"
#include "migrate/pool.h"
#include "migrate/traveller.h"

#include <sys/wait.h>

/* The task's calls wait meanwhile, and the daemon withdraws an order that is not soon collected. */
enum { POOL_PATIENCE_NS = 1000000000 };

static struct link links[2];
static struct link *task = &links[0];
static uint32_t notices_sent; /* signals and halts, on this link */
static bool halt_sent;
static int64_t wall_lead_ns; /* over the time since boot, as the task knows it; 0 until that has been read */

struct link *deputy_spare_link(void)
{
    return task == &links[0] ? &links[1] : &links[0];
}

static void queue_jump_of_clock(void)
{
    enum { LOOK_PERIOD_NS = 10000000, EXACTNESS_NS = 1000000 };
    static int64_t looked_ns;
    int64_t before_ns = sys_clock_ns(CLOCK_BOOTTIME);
    if (wall_lead_ns && before_ns - looked_ns < LOOK_PERIOD_NS)
        return;
    int64_t lead_ns = sys_clock_ns(CLOCK_REALTIME) - before_ns;
    looked_ns = sys_clock_ns(CLOCK_BOOTTIME);
    int64_t jump_ns = lead_ns - wall_lead_ns;
    if (looked_ns - before_ns > EXACTNESS_NS || MAX(jump_ns, -jump_ns) <= EXACTNESS_NS)
        return;
    if (wall_lead_ns)
        link_queue(task, MESSAGE_CLOCK_SET, &jump_ns, sizeof jump_ns, NULL, 0);
    wall_lead_ns = lead_ns;
}

/* The task's clocks lag by the time that a message takes, but a deadline that has passed must look so to it.
 */
static void queue_clocks(void)
{
    int64_t clocks_ns[SHIFTED_CLOCKS];
    traveller_read_home_clocks(clocks_ns);
    link_queue(task, MESSAGE_CLOCKS, clocks_ns, sizeof clocks_ns, NULL, 0);
}

static void adopt_spare_link(void)
{
    task = deputy_spare_link();
    mend_begin(task, MENDING_AS_DEPUTY);
    notices_sent = 0;
    wall_lead_ns = 0;
    queue_jump_of_clock();
    deputy_signals_watch(task->fd);
}

static void queue_caught_signal(void)
{
    siginfo_t caught;
    if (deputy_signals_take(&caught)) {
        queue_clocks();
        link_queue(task, MESSAGE_SIGNAL, &caught, sizeof caught, NULL, 0);
        notices_sent++;
    }
}

static void queue_notices(void)
{
    queue_caught_signal();
    if (!halt_sent && traveller.departure.page->order == ORDER_PENDING) {
        pool_fill(traveller.departure.page->pool_bytes, POOL_PATIENCE_NS);
        link_queue(task, MESSAGE_HALT, NULL, 0, NULL, 0);
        notices_sent++;
        halt_sent = true;
    }
}

static long make_call(const struct call *call, const long arguments[6])
{
    /* The task asked before it saw our last notice, and must act on that first. */
    if (call->notices_seen != notices_sent)
        return RESULT_RESTART;
    deputy_signals_set_mask(call->mask);
    if (call->number == CALL_NOTHING)
        return 0;
    if (call->number == SYS_rt_sigaction)
        return deputy_signals_mirror((int)arguments[0], (const struct kernel_action *)arguments[1]);
    if (call->traits & CALL_PREVIEWS)
        return deputy_streams_select(task, call->number, arguments);
    if (call->traits & CALL_MAY_BLOCK)
        return deputy_signals_blocking_call(task, call->number, arguments, call->traits & CALL_RESTARTS);
    return machine_syscall(call->number, arguments[0], arguments[1], arguments[2], arguments[3], arguments[4],
                           arguments[5]);
}

static void serve_call(struct message message)
{
    struct call call;
    long arguments[6];
    link_read(task, &call, sizeof call);
    task->broken |= !call_is_sound(&call) || message.bytes != sizeof call + call.sent_bytes;
    if (!link_read(task, call_memory, call.sent_bytes))
        return;
    mend_forget_to_mark(task);
    for (int i = 0; i < 6; i++)
        arguments[i] = call.arguments[i] + (call.pointers & 1U << i ? (long)call_memory : 0);
    int64_t result = make_call(&call, arguments);
    queue_notices();
    queue_jump_of_clock();
    if (call.number == SYS_clock_nanosleep)
        queue_clocks();
    link_queue(task, MESSAGE_RESULT, &result, sizeof result, call_memory + call.returned_from,
               call_returned_bytes(&call, result));
    link_flush(task);
    mend_mark(task);
}

static enum move_outcome pass_onward(struct order *order)
{
    enum move_outcome sent = onward_arrange(order, task, deputy_spare_link());
    return order_commit(order, deputy_spare_link(), sent);
}

static enum move_outcome take_back(uint64_t *image_bytes)
{
    link_send(task, MESSAGE_SEND_HOME, NULL, 0);
    if (!image_receive_traveller(task))
        return MOVE_LINK_FAILED;
    home_memory_prepare();
    enum move_outcome outcome = image_receive_memory(task, true, image_bytes);
    if (outcome != MOVE_DONE) {
        home_memory_clear();
        return outcome;
    }
    traveller.departure.page->away_host = 0;
    traveller.departure.page->moves++;
    return MOVE_DONE;
}

/* Moves the frozen task as it or the daemon wishes, or lets it go on. */
static void handle_frozen_task(uint32_t cause)
{
    deputy_signals_block_all();
    queue_caught_signal();
    halt_sent = false;
    struct order order = {.homeward = true};
    bool ordered = cause == FREEZE_ASKED && order_collect(&order, deputy_spare_link());
    enum move_outcome outcome = MOVE_LINK_FAILED;
    if (ordered || cause != FREEZE_ASKED)
        outcome = order.homeward ? take_back(&order.image_bytes) : pass_onward(&order);
    if (ordered)
        order_finish(&order, outcome);
    pool_drop();
    if (outcome != MOVE_DONE) {
        mend_step_over_gap(task);
        link_send(task, MESSAGE_STAY, NULL, 0);
        return;
    }
    link_close(task);
    if (!order.homeward) {
        adopt_spare_link();
        deputy_signals_set_mask(deputy_signals_last_mask());
        return;
    }
    traveller.departure.page->trips += cause == FREEZE_NEEDS_HOME;
    deputy_signals_hand_back();
    home_memory_reattach();
    traveller_arrive(NULL);
    traveller_resume();
}

static _Noreturn void end_as_the_task_did(int32_t status)
{
    deputy_streams_drain();
    if (WIFEXITED(status))
        sys_exit(WEXITSTATUS(status));
    /* A core of the deputy would only mislead. */
    struct rlimit none = {0};
    SYS(setrlimit, RLIMIT_CORE, &none);
    sys_die_by(WTERMSIG(status));
}

static void serve(struct message message)
{
    int32_t value = 0;
    switch (message.type) {
    case MESSAGE_CALL:
        serve_call(message);
        break;
    case MESSAGE_STREAM:
        deputy_streams_apply(task, message);
        break;
    case MESSAGE_CANCEL: /* Its call has returned already. */
        break;
    case MESSAGE_FROZEN:
        if (link_read_payload(task, message, &value, sizeof value))
            handle_frozen_task((uint32_t)value);
        break;
    case MESSAGE_EXIT:
        if (link_read_payload(task, message, &value, sizeof value))
            end_as_the_task_did(value);
        break;
    default:
        sys_die_by(SIGKILL);
    }
}

void deputy_run(const struct regions *regions)
{
    uint64_t mask = *frame_mask(traveller.frame);
    halt_sent = false;
    home_memory_release(regions);
    deputy_signals_take_over();
    adopt_spare_link();
    deputy_signals_set_mask(mask);
    for (;;) {
        queue_notices();
        link_flush(task);
        if (deputy_signals_await(task))
            serve(link_next(task));
    }
}
