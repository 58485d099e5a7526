#include "migrate/forward.h"

#include "migrate/call_table.h"
#include "migrate/visitor.h"

#include <sys/stat.h>
#include <sys/uio.h>

struct packed {
    struct call call;
    size_t bytes[6];
};

/* Copies a string page by page, since it may end just before memory does. SIZE_MAX if that fails. */
static size_t copy_path(char *to, long address)
{
    for (size_t done = 0; done < PATH_MAX;) {
        size_t step = MIN(PATH_MAX - done, PAGE_BYTES - ((size_t)address + done) % PAGE_BYTES);
        if (!visitor_copy_in(to + done, address + (long)done, step))
            break;
        for (size_t end = done + step; done < end;)
            if (to[done++] == '\0')
                return done;
    }
    return SIZE_MAX;
}

static size_t size_of_argument(struct argument argument, int position, const long arguments[6])
{
    size_t count = argument.counted_by ? (size_t)arguments[argument.counted_by - 1] : 1;
    uint32_t address_bytes = 0;
    if (count > CALL_BULK_BYTES)
        return SIZE_MAX;
    if (argument.kind == ARGUMENT_FD_SET)
        return roundup(count, 64) / 8;
    if (argument.kind == ARGUMENT_ADDRESS)
        return visitor_copy_in(&address_bytes, arguments[position + 1], sizeof address_bytes) ? address_bytes
                                                                                              : SIZE_MAX;
    return count * argument.item_bytes;
}

/* False for whatever is unusual, a bad address too: home then gives the kernel's own answer. */
static bool pack_argument(struct packed *packed, struct argument argument, int position,
                          const long arguments[6])
{
    struct call *call = &packed->call;
    char *memory = call_memory + call->sent_bytes;
    size_t left = CALL_MEMORY_BYTES - call->sent_bytes;
    bool is_path = argument.kind == ARGUMENT_PATH || argument.kind == ARGUMENT_OPENED_PATH;
    size_t bytes =
        is_path ? copy_path(memory, arguments[position]) : size_of_argument(argument, position, arguments);
    if (bytes > left - sizeof(uint64_t))
        return false;
    /* The deputy's memory, threads and descriptors are not quite the task's. */
    if (argument.kind == ARGUMENT_OPENED_PATH && text_after(memory, "/proc/"))
        return false;
    packed->bytes[position] = bytes;
    call->pointers |= (uint16_t)(1U << position);
    call->arguments[position] = call->sent_bytes;
    if (argument.kind == ARGUMENT_OUTPUT) {
        call->room_bytes = (uint32_t)bytes;
        return true;
    }
    call->sent_bytes += (uint32_t)roundup(bytes, sizeof(uint64_t));
    return is_path || visitor_copy_in(memory, arguments[position], bytes);
}

static bool pack_kinds(struct packed *packed, const struct call_shape *shape, const long arguments[6],
                       int first, int last)
{
    for (int i = 0; i < 6; i++) {
        struct argument argument = shape->arguments[i];
        if (argument.kind >= first && argument.kind <= last && arguments[i] &&
            !pack_argument(packed, argument, i, arguments))
            return false;
    }
    return true;
}

static bool is_deputy_s_own(int fd)
{
    return fd == visitor.deputy_fds[0] || fd == visitor.deputy_fds[1];
}

static bool pack(struct packed *packed, const struct call_shape *shape, const long arguments[6])
{
    for (int i = 0; i < 6; i++) {
        int kind = shape->arguments[i].kind;
        if ((kind == ARGUMENT_FD && is_deputy_s_own((int)arguments[i])) ||
            (kind == ARGUMENT_NULL && arguments[i]))
            return false;
        packed->call.arguments[i] = arguments[i];
    }
    if (!pack_kinds(packed, shape, arguments, ARGUMENT_PATH, ARGUMENT_INPUT))
        return false;
    packed->call.returned_from = packed->call.sent_bytes;
    return pack_kinds(packed, shape, arguments, ARGUMENT_CHANGED, ARGUMENT_ADDRESS) &&
           pack_kinds(packed, shape, arguments, ARGUMENT_OUTPUT, ARGUMENT_OUTPUT);
}

static bool unpack(const struct packed *packed, const struct call_shape *shape, const long arguments[6],
                   long result)
{
    bool copied = true;
    for (int i = 0; i < 6; i++) {
        int kind = shape->arguments[i].kind;
        size_t bytes = kind == ARGUMENT_OUTPUT ? call_filled_bytes(&packed->call, result) : packed->bytes[i];
        if (kind >= ARGUMENT_CHANGED && arguments[i])
            copied &= visitor_copy_out(arguments[i], call_memory + packed->call.arguments[i], bytes);
    }
    return copied;
}

static long forward_whole(long number, const struct call_shape *shape, const long arguments[6],
                          uint16_t traits)
{
    struct packed packed = {.call = {.number = number, .traits = shape->traits | traits}};
    if (!pack(&packed, shape, arguments))
        return RESULT_NEEDS_HOME;
    long result =
        packed.call.traits & CALL_MAY_BLOCK ? visitor_ask(&packed.call) : visitor_insist(&packed.call);
    return unpack(&packed, shape, arguments, result) || result < 0 ? result : -EFAULT;
}

/* Whether reading on after a full chunk cannot block, and no datagram would be split. */
static bool is_file(long fd)
{
    struct stat status = {0};
    long arguments[6] = {fd, (long)&status};
    return forward_whole(SYS_fstat, call_shape_of(SYS_fstat, arguments), arguments, 0) == 0 &&
           (S_ISREG(status.st_mode) || S_ISBLK(status.st_mode));
}

/* For (fd, buffer, count, offset) on a file, where a signal never shortens a transfer. */
static long forward_in_chunks(long number, const struct call_shape *shape, const long arguments[6])
{
    enum { KERNEL_LIMIT_BYTES = 0x7ffff000 };
    struct call_shape quick = *shape;
    quick.traits = 0;
    long total = MIN(arguments[2], KERNEL_LIMIT_BYTES);
    long done = 0;
    while (done < total) {
        long chunk[6] = {arguments[0], arguments[1] + done, MIN(total - done, CALL_BULK_BYTES),
                         arguments[3] + done};
        long result = forward_whole(number, &quick, chunk, 0);
        if (result < 0)
            return done > 0 ? done : result;
        done += result;
        if (result < chunk[2])
            break;
    }
    return done;
}

static long forward_listed(long number, const long arguments[6], uint16_t extra_traits)
{
    const struct call_shape *shape = call_shape_of(number, arguments);
    if (!shape)
        return RESULT_NEEDS_HOME;
    if (shape->traits & CALL_CHUNKED && arguments[2] > CALL_BULK_BYTES && is_file(arguments[0]))
        return forward_in_chunks(number, shape, arguments);
    /* The signal came during is_file, and its handler goes first. */
    if (visitor.signal_raised && shape->traits & CALL_MAY_BLOCK)
        return RESULT_RESTART;
    return forward_whole(number, shape, arguments, extra_traits);
}

/* C++ streams write with writev. Its parts are joined, so that it stays one write. */
static long forward_writev(const long arguments[6])
{
    static char joined[CALL_BULK_BYTES];
    static struct iovec parts[UIO_MAXIOV];
    size_t count = (size_t)arguments[2];
    size_t bytes = 0;
    if (count > UIO_MAXIOV || !visitor_copy_in(parts, arguments[1], count * sizeof *parts))
        return RESULT_NEEDS_HOME;
    for (size_t i = 0; i < count; bytes += parts[i++].iov_len) {
        size_t taken = MIN(parts[i].iov_len, sizeof joined - bytes);
        if (!visitor_copy_in(joined + bytes, (long)parts[i].iov_base, taken))
            return RESULT_NEEDS_HOME;
        if (taken == parts[i].iov_len)
            continue;
        if (!is_file(arguments[0]))
            return RESULT_NEEDS_HOME;
        long done = 0;
        for (size_t j = 0; j < count; j++) {
            long part[6] = {arguments[0], (long)parts[j].iov_base, (long)parts[j].iov_len};
            long result = forward_in_chunks(SYS_write, call_shape_of(SYS_write, part), part);
            if (result != part[2])
                return result >= 0 ? done + result : done > 0 ? done : result;
            done += result;
        }
        return done;
    }
    return forward_listed(SYS_write, (long[6]){arguments[0], (long)joined, (long)bytes}, 0);
}

long forward(long number, const long arguments[6], uint16_t extra_traits)
{
    return number == SYS_writev ? forward_writev(arguments) : forward_listed(number, arguments, extra_traits);
}
