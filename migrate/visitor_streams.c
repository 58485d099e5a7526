#include "migrate/visitor_streams.h"

#include "migrate/forward.h"
#include "migrate/streams.h"
#include "migrate/traveller.h"
#include "migrate/visitor.h"

#include <sys/select.h>

enum {
    /* For so long after the deputy looked, a socket that was empty counts as still empty. To the program
     * that is a message which took this much longer to arrive. */
    VIEW_LIFETIME_NS = 1000000,
    HELD_BYTES = 32 * 1024,
    /* libpvm's frames */
    FRAME_HEADER_BYTES = 16,
    FRAME_FLAGS_OFFSET = 12,
    FRAME_ENDS_MESSAGE = 2,
    FRAME_USUAL_BYTES = 4096 + WRITE_OVERHEAD_BYTES,
};

struct stream {
    int fd;
    uint32_t credit_bytes;
    uint32_t unread_from;
    uint32_t unread_to;
    uint32_t confirmed; /* the deputy has been told to consume up to here */
};

static struct stream streams[MAX_PREVIEWS];
static char previews[MAX_PREVIEWS][PREVIEW_BYTES];
static size_t stream_count;
static int64_t viewed_ns;
static bool view_is_whole; /* every socket that was readable has a preview */

/* The frames of a long message, joined to travel as one. */
static char held[HELD_BYTES];
static size_t held_bytes;
static struct stream *held_for;

static struct stream *find(int fd)
{
    for (size_t i = 0; i < stream_count; i++)
        if (streams[i].fd == fd)
            return &streams[i];
    return NULL;
}

void visitor_streams_receive(struct message message)
{
    struct stream_preview preview = {0};
    uint32_t unread = message.bytes - (uint32_t)sizeof preview;
    visitor.deputy.broken |= unread > PREVIEW_BYTES || stream_count == MAX_PREVIEWS;
    if (link_read(&visitor.deputy, &preview, sizeof preview) &&
        link_read(&visitor.deputy, previews[stream_count], unread))
        streams[stream_count++] = (struct stream){preview.fd, preview.credit_bytes, .unread_to = unread};
}

static void queue_note(struct stream *stream, const char *written, size_t bytes)
{
    struct stream_note note = {stream->fd, stream->unread_from - stream->confirmed};
    stream->confirmed = stream->unread_from;
    if (note.consumed_bytes + bytes > 0)
        link_queue(&visitor.deputy, MESSAGE_STREAM, &note, sizeof note, written, bytes);
}

static void queue_held(void)
{
    if (held_bytes > 0)
        queue_note(held_for, held, held_bytes);
    held_bytes = 0;
}

static void queue_everything(void)
{
    queue_held();
    for (size_t i = 0; i < stream_count; i++)
        queue_note(&streams[i], NULL, 0);
}

void visitor_streams_flush(void)
{
    queue_everything();
    link_flush(&visitor.deputy);
}

void visitor_streams_settle(void)
{
    queue_everything();
    stream_count = 0;
    view_is_whole = false;
}

static long read_preview(struct stream *stream, long address, size_t wanted)
{
    size_t bytes = MIN(wanted, stream->unread_to - stream->unread_from);
    if (bytes == 0)
        return RESULT_NEEDS_HOME;
    memcpy((void *)address, previews[stream - streams] + stream->unread_from, bytes);
    stream->unread_from += (uint32_t)bytes;
    return (long)bytes;
}

static long write_behind(struct stream *stream, long address, size_t bytes)
{
    if (bytes == 0 || bytes > HELD_BYTES || bytes + WRITE_OVERHEAD_BYTES > stream->credit_bytes ||
        !mend_has_room(&visitor.deputy, held_bytes + bytes))
        return RESULT_NEEDS_HOME;
    if (held_bytes > 0 && (held_for != stream || held_bytes + bytes > HELD_BYTES))
        visitor_streams_flush();
    const char *frame = memcpy(held + held_bytes, (const void *)address, bytes);
    stream->credit_bytes -= (uint32_t)bytes + (held_bytes == 0 ? WRITE_OVERHEAD_BYTES : 0);
    held_for = stream;
    held_bytes += bytes;
    /* If these bytes only look like an unfinished message, libpvm's next select or the tick sends them. */
    if (bytes < FRAME_HEADER_BYTES || frame[FRAME_FLAGS_OFFSET] & FRAME_ENDS_MESSAGE)
        visitor_streams_flush();
    return (long)bytes;
}

static bool is_fresh(void)
{
    return view_is_whole && sys_clock_ns(CLOCK_MONOTONIC) - viewed_ns < VIEW_LIFETIME_NS;
}

/* Here and above, the addresses are libpvm's own, so they can be used in place. */
static long select_from_previews(const long arguments[6])
{
    fd_set *readable = (fd_set *)arguments[1];
    fd_set *writable = (fd_set *)arguments[2];
    const struct timespec *patience = (const struct timespec *)arguments[4];
    size_t set_bytes = roundup((size_t)arguments[0], 64) / 8;
    int reads[MAX_PREVIEWS];
    int read_count = 0;
    int write_fd = -1;
    for (size_t i = 0; i < stream_count; i++) {
        const struct stream *stream = &streams[i];
        if (stream->unread_from < stream->unread_to && FD_ISSET(stream->fd, readable))
            reads[read_count++] = stream->fd;
        if (stream->credit_bytes >= FRAME_USUAL_BYTES && FD_ISSET(stream->fd, writable))
            write_fd = stream->fd;
    }
    if (write_fd < 0 && held_bytes > 0)
        visitor_streams_flush();
    bool only_polls = patience && patience->tv_sec == 0 && patience->tv_nsec == 0;
    if (read_count == 0 && write_fd < 0 && !(only_polls && is_fresh()))
        return RESULT_NEEDS_HOME;
    memset(readable, 0, set_bytes);
    memset(writable, 0, set_bytes);
    for (int i = 0; i < read_count; i++)
        FD_SET(reads[i], readable);
    if (write_fd >= 0)
        FD_SET(write_fd, writable);
    return read_count + (write_fd >= 0);
}

static long select_for_libpvm(long number, const long arguments[6])
{
    visitor.trusts_addresses = true;
    long result = forward(number, arguments, CALL_PREVIEWS);
    visitor.trusts_addresses = false;
    viewed_ns = sys_clock_ns(CLOCK_MONOTONIC);
    view_is_whole = result >= 0;
    for (int fd = 0; view_is_whole && fd < (int)arguments[0]; fd++) {
        if (FD_ISSET(fd, (const fd_set *)arguments[1])) {
            const struct stream *stream = find(fd);
            view_is_whole = stream && stream->unread_to < PREVIEW_BYTES;
        }
    }
    return result;
}

static bool is_select_of_libpvm(long number, const long arguments[6])
{
    return (number == SYS_select || (number == SYS_pselect6 && !arguments[5])) &&
           traveller.departure.page->wait != TASK_BUSY && arguments[1] && arguments[2] && !arguments[3] &&
           (size_t)arguments[0] <= FD_SETSIZE;
}

long visitor_streams_shortcut(long number, const long arguments[6])
{
    if (is_select_of_libpvm(number, arguments))
        return select_from_previews(arguments);
    struct stream *stream = number == SYS_read || number == SYS_write ? find((int)arguments[0]) : NULL;
    if (!stream)
        return RESULT_NEEDS_HOME;
    return (number == SYS_read ? read_preview : write_behind)(stream, arguments[1], (size_t)arguments[2]);
}

long visitor_streams_answer(long number, const long arguments[6])
{
    long result = visitor_streams_shortcut(number, arguments);
    return result == RESULT_NEEDS_HOME && is_select_of_libpvm(number, arguments)
               ? select_for_libpvm(number, arguments)
               : result;
}
