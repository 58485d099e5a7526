#include "migrate/regions.h"

#include "migrate/departure.h"

#include <sys/mman.h>

struct parser {
    struct regions *regions;
    uintptr_t skipped;
    struct region *current; /* NULL inside an entry that is left out */
    uint64_t used_bytes;
    bool overflowed;
};

static uint32_t flags_of_name(const char *name, bool has_inode, bool shared, bool writable)
{
    if (!has_inode && (text_after(name, "[vvar") || text_after(name, "[vdso]")))
        return REGION_KERNEL;
    uint32_t flags = has_inode ? REGION_FILE : 0;
    if (shared && (writable || !text_contains(name, HARMLESS_SHARED_FILE)))
        flags |= REGION_SHARED;
    if (text_contains(name, "/vgpreload_"))
        flags |= REGION_EMULATOR;
    return flags;
}

/* start-end rwxp offset major:minor inode name */
static void parse_heading(struct parser *parser, const char *line)
{
    struct region region = {0};
    region.range.start = text_number(&line, 16);
    region.range.end = text_number(&line, 16);
    region.protection = (line[0] == 'r' ? PROT_READ : 0) | (line[1] == 'w' ? PROT_WRITE : 0) |
                        (line[2] == 'x' ? PROT_EXEC : 0);
    bool shared = line[3] == 's';
    line += sizeof "rwxp";
    region.offset = text_number(&line, 16);
    region.file.major = (uint32_t)text_number(&line, 16);
    region.file.minor = (uint32_t)text_number(&line, 16);
    region.file.inode = text_number(&line, 10);
    region.flags =
        flags_of_name(text_after(line, ""), region.file.inode != 0, shared, region.protection & PROT_WRITE);

    parser->current = NULL;
    parser->used_bytes = 0;
    if (region.range.start >= USER_SPACE_END || region.range.start == parser->skipped ||
        range_overlaps(region.range, own_range()))
        return;
    parser->overflowed = parser->regions->count == MAX_REGIONS;
    if (!parser->overflowed) {
        parser->current = &parser->regions->list[parser->regions->count++];
        *parser->current = region;
    }
}

static void parse_flags(struct region *region, const char *words)
{
    static const struct {
        char word[3];
        uint32_t flag;
    } known[] = {
        {"gd", REGION_GROWS_DOWN}, {"nr", REGION_UNRESERVED}, {"wf", REGION_WIPED_ON_FORK},
        {"dc", REGION_NOT_FORKED}, {"lo", REGION_SPECIAL},    {"io", REGION_SPECIAL},
        {"pf", REGION_SPECIAL},    {"ht", REGION_SPECIAL},    {"ss", REGION_SPECIAL},
        {"um", REGION_SPECIAL},    {"uw", REGION_SPECIAL},    {"sl", REGION_SPECIAL},
        {"gu", REGION_SPECIAL},
    };
    for (size_t i = 0; i < sizeof known / sizeof *known; i++)
        if (text_contains(words, known[i].word))
            region->flags |= known[i].flag;
}

static void parse_detail(struct parser *parser, const char *line)
{
    struct region *region = parser->current;
    const char *value = text_after(line, "VmFlags:");
    if (value) {
        parse_flags(region, value);
        if (parser->used_bytes > 0)
            region->flags |= REGION_USED;
        if (parser->used_bytes >= (region->range.end - region->range.start) / 10 * 9)
            region->flags |= REGION_DENSE;
    }
    const char *resident = text_after(line, "Rss:");
    const char *swapped = text_after(line, "Swap:");
    if ((value = resident ? resident : swapped))
        parser->used_bytes += text_number(&value, 10) * 1024;
    if ((value = swapped ? swapped : text_after(line, "Anonymous:")) && *value != '0')
        region->flags |= REGION_MODIFIED;
    if ((value = text_after(line, "ProtectionKey:")) && *value != '0')
        region->flags |= REGION_SPECIAL;
}

static bool parse_line(const char *line, void *state)
{
    struct parser *parser = state;
    if (*line < 'A' || *line > 'Z')
        parse_heading(parser, line);
    else if (parser->current)
        parse_detail(parser, line);
    return !parser->overflowed;
}

const struct regions *regions_read(uintptr_t skipped, bool detailed)
{
    static struct regions regions;
    struct parser parser = {.regions = &regions, .skipped = skipped};
    regions.count = 0;
    bool read = sys_each_line(detailed ? "/proc/self/smaps" : "/proc/self/maps", parse_line, &parser);
    return read && !parser.overflowed ? &regions : NULL;
}
