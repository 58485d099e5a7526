#include "trace/history.h"

#include "base/files.h"

#include <endian.h>
#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <sodium.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

enum { DAY_S = 24 * 3600 };

/* Little-endian. The time lasts until 2106. */
struct stored {
    uint32_t time_s;
    uint32_t awake_s;
    uint32_t free_mb;
    uint16_t cpu_thousandths;
    uint16_t check;
};

static const char header[sizeof(struct stored)] = {
    'p', 'v', 'm', 'l', 'b', '-', 'h', 'i', 's', 't', 'o', 'r', 'y', ' ', '0' + HISTORY_FORMAT_VERSION, '\n'};

enum presence record_label(const struct record *record, const struct history_rule *rule)
{
    return record->cpu < rule->busy_cpu && record->free_mb >= rule->least_free_mb ? PRESENCE_AVAILABLE
                                                                                  : PRESENCE_BUSY;
}

char *history_default_path(void)
{
    return state_path("history", "bin");
}

static uint16_t check_of(const struct stored *stored)
{
    static const unsigned char key[crypto_shorthash_KEYBYTES] = {0};
    unsigned char hash[crypto_shorthash_BYTES];
    crypto_shorthash(hash, (const unsigned char *)stored, offsetof(struct stored, check), key);
    return htole16((uint16_t)(hash[0] | hash[1] << 8));
}

/* Leaves the file after its header. */
static FILE *open_history(const char *path, const char *mode, struct error *error)
{
    char start[sizeof header];
    struct stat status;
    FILE *file = fopen(path, mode);
    if (!file || fstat(fileno(file), &status) != 0)
        error_set(error, "%s: %s", path, strerror(errno));
    else if (fread(start, sizeof start, 1, file) != 1 || memcmp(start, header, sizeof header) != 0)
        error_set(error, "%s: it is not a history, or is in the format of a later release", path);
    else if (status.st_size > HISTORY_LIMIT_BYTES)
        error_set(error, "%s: larger than the limit of %d bytes", path, HISTORY_LIMIT_BYTES);
    else
        return file;
    if (file)
        fclose(file);
    return NULL;
}

/* Skips what is damaged, and what lies outside the days before NOW_S, as after a wrong clock. */
static bool next_record(FILE *file, int64_t since_s, int64_t now_s, struct stored *stored,
                        struct record *record)
{
    while (file && fread_unlocked(stored, sizeof *stored, 1, file) == 1) {
        *record = (struct record){le32toh(stored->time_s), le32toh(stored->awake_s),
                                  le16toh(stored->cpu_thousandths) / 1000.0, le32toh(stored->free_mb)};
        if (stored->check == check_of(stored) && record->time_s >= since_s && record->time_s <= now_s)
            return true;
    }
    return false;
}

struct copy {
    FILE *from; /* may be NULL */
    int64_t since_s;
};

static bool write_history(FILE *file, void *context)
{
    const struct copy *copy = context;
    struct stored stored;
    struct record record;
    fwrite(header, sizeof header, 1, file);
    while (next_record(copy->from, copy->since_s, INT64_MAX, &stored, &record))
        fwrite(&stored, sizeof stored, 1, file);
    return !ferror(file) && !(copy->from && ferror(copy->from));
}

bool history_append(const char *path, const struct record *record, struct error *error)
{
    struct stored stored = {htole32((uint32_t)record->time_s), htole32((uint32_t)record->awake_s),
                            htole32((uint32_t)record->free_mb), htole16((uint16_t)lround(record->cpu * 1000)),
                            0};
    stored.check = check_of(&stored);
    bool is_missing = access(path, F_OK) != 0 && errno == ENOENT;
    FILE *file = !is_missing || file_replace(path, write_history, &(struct copy){0}, error)
                     ? open_history(path, "r+e", error)
                     : NULL;
    if (!file)
        return false;
    /* Over any part of a record that a crash or a full disk has left. */
    off_t end = lseek(fileno(file), 0, SEEK_END);
    errno = ENOSPC;
    bool written =
        pwrite(fileno(file), &stored, sizeof stored, end - end % (off_t)sizeof stored) == sizeof stored ||
        error_set(error, "cannot write %s: %s", path, strerror(errno));
    fclose(file);
    return written;
}

bool history_trim(const char *path, const struct history_rule *rule, int64_t now_s, struct error *error)
{
    struct stored stored;
    struct record record = {0};
    struct copy copy = {open_history(path, "re", error), 0};
    if (!copy.from)
        return false;
    /* Counted in days that have records, so that a clock which jumps ahead drops nothing. */
    int64_t *days = NULL;
    size_t count = 0;
    while (next_record(copy.from, 0, now_s, &stored, &record)) {
        if (count > 0 && record.time_s / DAY_S <= days[count - 1])
            continue;
        days = must(reallocarray(days, count + 1, sizeof *days));
        days[count++] = record.time_s / DAY_S;
    }
    size_t kept = (size_t)rule->days + 1;
    copy.since_s = count > kept ? days[count - kept] * DAY_S : 0;
    bool trimmed = count <= kept || (fseek(copy.from, sizeof header, SEEK_SET) == 0 &&
                                     file_replace(path, write_history, &copy, error));
    free(days);
    fclose(copy.from);
    return trimmed;
}

struct votes {
    uint16_t of[PRESENCE_UNKNOWN];
};

/* After a boot, the host has been awake for only as long as it says. Whatever is left came first. */
static void mark_off(struct votes *votes, int64_t start_s, const struct record *before,
                     const struct record *after)
{
    double gap_s = (double)(after->time_s - before->time_s);
    double awake_s = after->awake_s - before->awake_s;
    awake_s = awake_s < 0 || awake_s > gap_s + STEP_S ? after->awake_s : awake_s;
    int64_t woke_s = after->time_s - (int64_t)awake_s;
    for (int64_t step = (before->time_s - start_s) / STEP_S + 1;
         start_s + step * STEP_S + STEP_S / 2 < woke_s; step++)
        votes[step].of[PRESENCE_OFF] = 1;
}

static enum presence elect(const struct votes *votes)
{
    if (votes->of[PRESENCE_AVAILABLE] + votes->of[PRESENCE_BUSY] == 0)
        return votes->of[PRESENCE_OFF] ? PRESENCE_OFF : PRESENCE_UNKNOWN;
    return votes->of[PRESENCE_AVAILABLE] > votes->of[PRESENCE_BUSY] ? PRESENCE_AVAILABLE : PRESENCE_BUSY;
}

bool history_load(const char *path, const struct history_rule *rule, int64_t now_s, struct timeline *timeline,
                  struct error *error)
{
    FILE *file = open_history(path, "re", error);
    if (!file)
        return false;
    size_t room = (size_t)rule->days * STEPS_PER_DAY + 1;
    int64_t start_s = (now_s / STEP_S + 1 - (int64_t)room) * STEP_S;
    struct votes *votes = allocate(room, sizeof *votes);
    size_t first = room;
    size_t end = 0;
    struct stored stored;
    for (struct record record, before = {0}; next_record(file, start_s, now_s, &stored, &record);
         before = record) {
        size_t step = (size_t)(record.time_s - start_s) / STEP_S;
        votes[step].of[record_label(&record, rule)]++;
        if (end > 0)
            mark_off(votes, start_s, &before, &record);
        first = MIN(first, step);
        end = MAX(end, step + 1);
    }
    fclose(file);
    if (end > 0)
        *timeline = (struct timeline){start_s + (int64_t)first * STEP_S, RECKON_IN_ZONE, end - first,
                                      allocate(end - first, 1)};
    for (size_t step = first; step < end; step++)
        timeline->states[step - first] = (uint8_t)elect(&votes[step]);
    free(votes);
    return end > 0 || error_set(error, "%s: there is no record of the last %g days", path, rule->days);
}
