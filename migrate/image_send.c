#include "migrate/image.h"
#include "migrate/traveller.h"

#include <fcntl.h>
#include <sys/mman.h>

enum { RUN_LIMIT_BYTES = 64 << 20, PAGEMAP_BATCH = 8192 };

#define PAGE_IN_USE (UINT64_C(3) << 62) /* present, or swapped */

struct sender {
    struct link *link;
    const struct held_files *held;
    long pagemap;
    uint64_t bytes;
    bool unreadable;
};

static void send_pages(struct sender *sender, struct range run)
{
    for (uintptr_t at = run.start; at < run.end; at += RUN_LIMIT_BYTES) {
        size_t bytes = MIN(run.end - at, RUN_LIMIT_BYTES);
        link_queue(sender->link, MESSAGE_PAGES, &at, sizeof at, (const void *)at, bytes);
        sender->bytes += bytes;
    }
}

static void send_pages_in_use(struct sender *sender, struct range range)
{
    static uint64_t entries[PAGEMAP_BATCH];
    for (uintptr_t at = range.start; at < range.end && !sender->link->broken;) {
        size_t count = MIN((range.end - at) / PAGE_BYTES, PAGEMAP_BATCH);
        long wanted = (long)(count * sizeof *entries);
        if (SYS(pread64, sender->pagemap, entries, wanted, at / PAGE_BYTES * sizeof *entries) != wanted) {
            sender->unreadable = true;
            return;
        }
        uintptr_t run_start = at;
        for (size_t i = 0; i < count; i++, at += PAGE_BYTES) {
            if (!(entries[i] & PAGE_IN_USE)) {
                send_pages(sender, (struct range){run_start, at});
                run_start = at + PAGE_BYTES;
            }
        }
        send_pages(sender, (struct range){run_start, at});
    }
}

/* A mapping may reach past the end of its file, and reading there would kill the task. */
static bool is_backed_to_its_end(struct range range)
{
    uint8_t byte = 0;
    struct range local = {(uintptr_t)&byte, 1};
    struct range last = {range.end - 1, 1};
    return SYS(process_vm_readv, own_pid(), &local, 1, &last, 1) == 1;
}

static void send_region(struct sender *sender, struct region region)
{
    struct range range = region.range;
    link_queue(sender->link, MESSAGE_REGION, &region, sizeof region, NULL, 0);
    /* The guard sends a task home to change the protection of a file, so it cannot miss a hidden one. */
    if (region.flags & REGION_FILE ? region.held || region.protection == PROT_NONE
                                   : !(region.flags & REGION_USED))
        return;
    bool hidden = !(region.protection & PROT_READ);
    if (hidden)
        SYS(mprotect, range.start, range.end - range.start, region.protection | PROT_READ);
    if (!(region.flags & REGION_FILE))
        send_pages_in_use(sender, range);
    else if (is_backed_to_its_end(range))
        send_pages(sender, range);
    else
        sender->unreadable = true;
    if (hidden)
        SYS(mprotect, range.start, range.end - range.start, region.protection);
}

static uint64_t find_held(const struct held_files *held, struct file_id file)
{
    for (uint64_t i = 0; held && file.inode && i < MIN(held->count, MOST_HELD_FILES); i++)
        if (held->ids[i].inode == file.inode && held->ids[i].major == file.major &&
            held->ids[i].minor == file.minor)
            return i + 1;
    return 0;
}

/* Away from home a file's bytes lie in plain memory, which the kernel merges with its neighbours. */
static void send_split_at_files(struct sender *sender, struct region whole)
{
    bool homeward = !sender->held;
    for (uintptr_t at = whole.range.start; at < whole.range.end;) {
        const struct file_range *file = traveller_file_from(at);
        struct region part = {
            .range = {at, whole.range.end}, whole.protection, whole.flags & ~(uint32_t)REGION_FILE};
        if (file && file->range.start <= at) {
            part.range.end = MIN(part.range.end, file->range.end);
            part.flags |= REGION_FILE;
            part.held = find_held(sender->held, file->file);
            part.offset = file->offset + (at - file->range.start);
        } else if (file) {
            part.range.end = MIN(part.range.end, file->range.start);
        }
        if (!(homeward && part.flags & REGION_FILE && !(part.protection & PROT_WRITE)))
            send_region(sender, part);
        at = part.range.end;
    }
}

enum move_outcome image_send(struct link *link, const struct regions *regions, const struct held_files *held,
                             uint64_t *bytes)
{
    struct sender sender = {
        .link = link, .held = held, .pagemap = SYS(open, "/proc/self/pagemap", O_RDONLY | O_CLOEXEC)};
    sender.unreadable = sender.pagemap < 0 || !regions;
    link_queue(link, MESSAGE_TRAVELLER, &traveller, traveller_bytes(), NULL, 0);
    for (size_t i = 0; regions && i < regions->count && !sender.unreadable; i++)
        if (!(regions->list[i].flags & REGION_KERNEL))
            send_split_at_files(&sender, regions->list[i]);
    if (sender.pagemap >= 0)
        SYS(close, sender.pagemap);
    *bytes += sender.bytes;
    uint32_t outcome = sender.unreadable ? MOVE_UNREADABLE : MOVE_DONE;
    return link_send(link, MESSAGE_END, &outcome, sizeof outcome) ? outcome : MOVE_LINK_FAILED;
}
