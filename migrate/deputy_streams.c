#include "migrate/deputy_streams.h"

#include "migrate/deputy_signals.h"
#include "migrate/streams.h"

#include <linux/sock_diag.h>
#include <linux/sockios.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/select.h>
#include <sys/socket.h>

static char bytes[PREVIEW_BYTES];
/* Where libpvm wrote last it is likely to write next. */
static int last_written = -1;

/* Half of the free send buffer, since the kernel also charges its own bookkeeping to it. */
static uint32_t credit_of(int fd)
{
    uint32_t memory[SK_MEMINFO_VARS] = {0};
    socklen_t size = sizeof memory;
    SYS(getsockopt, fd, SOL_SOCKET, SO_MEMINFO, memory, &size);
    uint32_t used = MAX(memory[SK_MEMINFO_WMEM_ALLOC], memory[SK_MEMINFO_WMEM_QUEUED]);
    return memory[SK_MEMINFO_SNDBUF] > used ? (memory[SK_MEMINFO_SNDBUF] - used) / 2 : 0;
}

static bool has(const fd_set *set, int fd)
{
    return set && FD_ISSET(fd, set);
}

static void preview(struct link *task, int fd, bool readable)
{
    if (readable && !mend_has_room(task, sizeof bytes))
        return;
    long unread = readable ? SYS(recvfrom, fd, bytes, sizeof bytes, MSG_PEEK | MSG_DONTWAIT) : 0;
    /* An end, an error or a new connection is for libpvm to meet in a call of its own. */
    if (readable && unread <= 0)
        return;
    struct stream_preview preview = {fd, credit_of(fd)};
    link_queue(task, MESSAGE_PREVIEW, &preview, sizeof preview, bytes, (size_t)unread);
}

long deputy_streams_select(struct link *task, long number, const long arguments[6])
{
    const fd_set *readable = (const fd_set *)arguments[1];
    const fd_set *writable = (const fd_set *)arguments[2];
    int limit = (int)arguments[0];
    bool watches_last = last_written >= 0 && last_written < limit && has(readable, last_written);
    long result = deputy_signals_select(task, number, arguments);
    int previews = 0;
    for (int fd = 0; result >= 0 && fd < limit && previews < MAX_PREVIEWS; fd++) {
        if (has(readable, fd) || has(writable, fd) || (watches_last && fd == last_written)) {
            preview(task, fd, has(readable, fd));
            previews++;
        }
    }
    return result;
}

static void write_all(int fd, const char *data, size_t count)
{
    while (count > 0) {
        long sent = SYS(sendto, fd, data, count, MSG_NOSIGNAL);
        struct pollfd room = {.fd = fd, .events = POLLOUT};
        if (sent == -EAGAIN)
            SYS(poll, &room, 1, -1);
        else if (sent < 0 && sent != -EINTR)
            return; /* The peer is gone, as libpvm will see at its next select. */
        data += MAX(sent, 0);
        count -= (size_t)MAX(sent, 0);
    }
}

void deputy_streams_apply(struct link *task, struct message message)
{
    struct stream_note note = {0};
    size_t written = message.bytes - sizeof note;
    task->broken |= written > sizeof bytes;
    link_read(task, &note, sizeof note);
    task->broken |= note.consumed_bytes > sizeof bytes;
    for (size_t left = note.consumed_bytes; left > 0 && !task->broken;) {
        long got = SYS(recvfrom, note.fd, bytes, left, MSG_DONTWAIT);
        if (got <= 0)
            break;
        left -= (size_t)got;
    }
    if (written > 0 && link_read(task, bytes, written)) {
        last_written = note.fd;
        write_all(note.fd, bytes, written);
    }
}

void deputy_streams_drain(void)
{
    enum { PATIENCE_MS = 1000 };
    int unread = 0;
    for (int ms = 0; ms < PATIENCE_MS && SYS(ioctl, last_written, SIOCOUTQ, &unread) == 0 && unread > 0; ms++)
        sys_sleep_ns(1000000);
}
