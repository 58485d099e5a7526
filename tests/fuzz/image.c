/* An image, as the restorer maps it into its own process. */
#include "tests/fuzz/targets.h"

#include "base/base.h"
#include "migrate/image.h"
#include "migrate/traveller.h"

#include <assert.h>
#include <stdio.h>
#include <unistd.h>

/* The restorer has no other memory, but this process has. So every address is brought into one range, which
 * the sanitizers leave free. */
#define ARENA ((struct range){UINT64_C(0x3e0000000000), UINT64_C(0x3e0001000000)})

/* These two stand in for the rest of the restorer. */
struct traveller traveller;

long machine_cancellable_syscall(long number, const long arguments[6], const volatile int *cancelled)
{
    (void)number, (void)arguments, (void)cancelled;
    return RESULT_RESTART;
}

static void write_message(FILE *file, uint32_t type, const void *payload, size_t bytes)
{
    fwrite(&(struct message){type, (uint32_t)bytes}, sizeof(struct message), 1, file);
    fwrite(payload, bytes, 1, file);
}

static void seed_image(const char *path)
{
    FILE *file = must(fopen(path, "w"));
    traveller.departure.version = PROTOCOL_VERSION;
    traveller.file_count = traveller.pending_count = 1;
    write_message(file, MESSAGE_TRAVELLER, &traveller, traveller_bytes());
    for (uint32_t protection = 0; protection < 4; protection++) {
        uint64_t pages[] = {ARENA.start + ((uint64_t)protection << 22), 1, 2};
        struct region region = {{pages[0], pages[0] + (protection + 1UL) * 200 * PAGE_BYTES},
                                protection,
                                .flags = REGION_DENSE | 1U << protection};
        write_message(file, MESSAGE_REGION, &region, sizeof region);
        write_message(file, MESSAGE_PAGES, pages, sizeof pages);
    }
    write_message(file, MESSAGE_END, &(uint32_t){MOVE_DONE}, sizeof(uint32_t));
    fclose(file);
}

static void confine(char *address)
{
    uintptr_t value = 0;
    memcpy(&value, address, sizeof value);
    value = ARENA.start + value % (ARENA.end - ARENA.start);
    memcpy(address, &value, sizeof value);
}

static void confine_addresses(struct fuzz_input *input)
{
    struct message message;
    for (size_t at = 0;
         at + sizeof message + sizeof(struct range) <= sizeof input->bytes && at < input->count;
         at += message.bytes) {
        memcpy(&message, input->bytes + at, sizeof message);
        at += sizeof message;
        if (message.type == MESSAGE_REGION || message.type == MESSAGE_PAGES)
            confine(input->bytes + at);
        if (message.type == MESSAGE_REGION)
            confine(input->bytes + at + sizeof(uintptr_t));
    }
}

static bool read_image(const char *path)
{
    static struct link link;
    struct fuzz_input *input = fuzz_input_read(path);
    int ends[2];
    uint64_t bytes = 0;
    confine_addresses(input);
    fuzz_input_offer(input, ends);
    link_open(&link, ends[0]);
    /* An input may leave out the traveller, whose bulk would take up most mutations. */
    if (link_peek_type(&link) == MESSAGE_TRAVELLER && image_receive_traveller(&link))
        assert(traveller_bytes() <= sizeof traveller && traveller.pending_count <= MAX_PENDING);
    bool is_whole = image_receive_memory(&link, false, &bytes) == MOVE_DONE;
    assert(!is_whole || bytes < input->count);
    sys_unmap(ARENA);
    link_close(&link);
    close(ends[1]);
    return is_whole;
}

const struct fuzz_target fuzz_image = {"image", seed_image, read_image};
