#include "migrate/image.h"
#include "migrate/pool.h"
#include "migrate/traveller.h"
#include "wire/hook_protocol.h"

#include <sys/mman.h>

struct receiver {
    struct link *link;
    bool at_home;
    bool failed;
    struct region region;
    bool pooled;
    bool opened; /* the region is writable for now, whatever it is to be */
};

bool image_receive_traveller(struct link *link)
{
    struct message message = link_next(link);
    link->broken |= message.type != MESSAGE_TRAVELLER || message.bytes > sizeof traveller;
    link_read(link, &traveller, message.bytes);
    link->broken |= traveller.departure.version != PROTOCOL_VERSION ||
                    traveller.file_count > MAX_FILE_RANGES || traveller.pending_count > MAX_PENDING ||
                    message.bytes != traveller_bytes();
    return !link->broken;
}

static bool protect(struct range range, uint32_t protection)
{
    return SYS(mprotect, range.start, range.end - range.start, protection) == 0;
}

static void finish_region(struct receiver *receiver)
{
    if (receiver->opened && !protect(receiver->region.range, receiver->region.protection))
        receiver->failed = true;
    receiver->opened = false;
}

static bool is_sound(const struct region *region)
{
    struct range range = region->range;
    return range.start < range.end && range.end <= USER_SPACE_END &&
           (range.start | range.end) % PAGE_BYTES == 0 &&
           !(region->protection & ~(uint32_t)(PROT_READ | PROT_WRITE | PROT_EXEC)) &&
           region->held <= MOST_HELD_FILES;
}

static void begin_region(struct receiver *receiver)
{
    const struct region *region = &receiver->region;
    struct range range = region->range;
    size_t bytes = range.end - range.start;
    receiver->link->broken |= !is_sound(region);
    if (receiver->link->broken || receiver->failed || (receiver->at_home && region->flags & REGION_FILE))
        return;
    if (region->held) {
        receiver->failed =
            receiver->at_home ||
            SYS(mmap, range.start, bytes, region->protection, MAP_PRIVATE | MAP_FIXED_NOREPLACE,
                RESTORER_FIRST_FILE_FD + region->held - 1, region->offset) != (long)range.start;
        return;
    }
    int flags = (region->flags & REGION_GROWS_DOWN ? MAP_GROWSDOWN : 0) |
                (region->flags & REGION_UNRESERVED ? MAP_NORESERVE : 0);
    if (!sys_map(range, (int)region->protection, flags)) {
        /* The pool counts against the task's memory limits too. */
        pool_drop();
        receiver->failed = !sys_map(range, (int)region->protection, flags);
    }
    if (receiver->failed)
        return;
    bool large = region->flags & REGION_DENSE && bytes >= HUGE_PAGE_BYTES;
    receiver->pooled = large && !(flags & MAP_GROWSDOWN) && region->protection == (PROT_READ | PROT_WRITE) &&
                       pool_supply(range);
    if (region->flags & REGION_WIPED_ON_FORK)
        SYS(madvise, range.start, bytes, MADV_WIPEONFORK);
    if (region->flags & REGION_NOT_FORKED)
        SYS(madvise, range.start, bytes, MADV_DONTFORK);
    /* Page faults would otherwise take longer than the copy. */
    if (large)
        SYS(madvise, range.start, bytes, MADV_HUGEPAGE);
}

static void receive_pages(struct receiver *receiver, size_t message_bytes)
{
    const struct region *region = &receiver->region;
    uintptr_t at = 0;
    size_t bytes = message_bytes - sizeof at;
    receiver->link->broken |= message_bytes < sizeof at;
    link_read(receiver->link, &at, sizeof at);
    receiver->link->broken |=
        region->held || at < region->range.start || at > region->range.end || bytes > region->range.end - at;
    if (receiver->link->broken)
        return;
    if (!receiver->failed && !receiver->opened && !(region->protection & PROT_WRITE)) {
        receiver->opened = true;
        receiver->failed = !protect(region->range, PROT_READ | PROT_WRITE);
    }
    if (receiver->failed) {
        link_skip(receiver->link, bytes);
        return;
    }
    if (!receiver->pooled)
        pool_note_bypass(bytes);
    if (bytes < HUGE_PAGE_BYTES)
        SYS(madvise, at, bytes, MADV_POPULATE_WRITE);
    link_read(receiver->link, (void *)at, bytes);
}

enum move_outcome image_receive_memory(struct link *link, bool at_home, uint64_t *bytes)
{
    struct receiver receiver = {.link = link, .at_home = at_home};
    for (;;) {
        struct message message = link_next(link);
        if (message.type == MESSAGE_PAGES) {
            receive_pages(&receiver, message.bytes);
            *bytes += message.bytes;
            continue;
        }
        finish_region(&receiver);
        if (message.type == MESSAGE_REGION &&
            link_read_payload(link, message, &receiver.region, sizeof receiver.region)) {
            begin_region(&receiver);
            continue;
        }
        uint32_t outcome = MOVE_DONE;
        link->broken |= message.type != MESSAGE_END;
        if (!link_read_payload(link, message, &outcome, sizeof outcome))
            return MOVE_LINK_FAILED;
        return receiver.failed ? MOVE_NO_MEMORY : outcome;
    }
}

void image_discard(struct link *link)
{
    for (struct message message = {0}; !link->broken && message.type != MESSAGE_END;) {
        message = link_next(link);
        link_skip(link, message.bytes);
    }
}
