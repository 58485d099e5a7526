#include "lbd/files.h"

#include "lbd/daemon.h"
#include "sense/process.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/queue.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

#define KEEPING_S 60.0

enum {
    /* Digests are made in the event loop, so one move may only ask for so much that is new. */
    FRESH_LIMIT_BYTES = 48 << 20,
    LONGEST_PATH = 512,
};

struct known_file {
    LIST_ENTRY(known_file) link;
    struct stat status;
    struct key_text digest;
    int copy_fd;
    struct event *expiry;
};

static LIST_HEAD(, known_file) known_files;

static void forget(int fd, short what, void *context)
{
    (void)fd, (void)what;
    struct known_file *file = context;
    LIST_REMOVE(file, link);
    event_free(file->expiry);
    close(file->copy_fd);
    free(file);
}

static bool is_unchanged(const struct stat *then, const struct stat *now)
{
    return then->st_dev == now->st_dev && then->st_ino == now->st_ino && then->st_size == now->st_size &&
           then->st_ctim.tv_sec == now->st_ctim.tv_sec && then->st_ctim.tv_nsec == now->st_ctim.tv_nsec;
}

/* The digest is of the copy, so it is right for that even if the file changes meanwhile. */
static struct known_file *learn(int fd, const struct stat *status)
{
    size_t bytes = (size_t)status->st_size;
    int copy = memfd_create("pvmlb-file", MFD_CLOEXEC | MFD_ALLOW_SEALING);
    bool copied = sendfile(copy, fd, NULL, bytes) == status->st_size &&
                  fcntl(copy, F_ADD_SEALS, F_SEAL_WRITE | F_SEAL_SHRINK) == 0;
    void *content =
        copied ? mmap(NULL, bytes, PROT_READ | PROT_EXEC, MAP_PRIVATE | MAP_POPULATE, copy, 0) : MAP_FAILED;
    if (content == MAP_FAILED) {
        close(copy);
        return NULL;
    }
    struct key digest;
    crypto_generichash(digest.bytes, sizeof digest.bytes, content, bytes, NULL, 0);
    munmap(content, bytes);
    struct known_file *file = allocate(1, sizeof *file);
    *file = (struct known_file){.status = *status, .digest = key_to_text(&digest), .copy_fd = copy};
    file->expiry = must(evtimer_new(self.events, forget, file));
    LIST_INSERT_HEAD(&known_files, file, link);
    return file;
}

/* A file that has only just been written could change again within the same time stamp. */
static bool is_settled(const struct stat *status)
{
    return S_ISREG(status->st_mode) && labs(time(NULL) - status->st_ctim.tv_sec) > 2;
}

static struct known_file *look_up(const char *path, off_t *fresh_bytes)
{
    struct stat status;
    if (stat(path, &status) != 0 || !is_settled(&status))
        return NULL;
    struct known_file *file = LIST_FIRST(&known_files);
    while (file && !is_unchanged(&file->status, &status))
        file = LIST_NEXT(file, link);
    if (!file && *fresh_bytes + status.st_size <= FRESH_LIMIT_BYTES) {
        int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
        file = fstat(fd, &status) == 0 && is_settled(&status) ? learn(fd, &status) : NULL;
        *fresh_bytes += status.st_size;
        close(fd);
    }
    struct timeval keeping = timeval_of(KEEPING_S);
    if (file)
        evtimer_add(file->expiry, &keeping);
    return file;
}

struct listing {
    json_t *list;
    struct held_files *offered;
    off_t fresh_bytes;
};

static void list_mapping(const struct mapping *mapping, void *context)
{
    struct listing *listing = context;
    struct held_files *offered = listing->offered;
    struct file_id id = {mapping->major, mapping->minor, mapping->inode};
    bool repeated = offered->count > 0 && memcmp(&offered->ids[offered->count - 1], &id, sizeof id) == 0;
    if (repeated || offered->count == MOST_HELD_FILES || mapping->writable || *mapping->path != '/' ||
        strlen(mapping->path) > LONGEST_PATH)
        return;
    const struct known_file *file = look_up(mapping->path, &listing->fresh_bytes);
    if (file && file->status.st_ino == mapping->inode &&
        json_array_append_new(listing->list, json_pack("[s,s]", mapping->path, file->digest.hex)) == 0)
        offered->ids[offered->count++] = id;
}

json_t *files_list(int pid, struct held_files *offered)
{
    struct listing listing = {json_array(), offered, 0};
    process_each_mapping(pid, list_mapping, &listing);
    return listing.list;
}

json_t *files_match(json_t *list, int fds[MOST_HELD_FILES])
{
    json_t *matched = json_array();
    off_t fresh_bytes = 0;
    for (size_t i = 0; i < json_array_size(list) && i < MOST_HELD_FILES; i++) {
        const char *path = NULL;
        const char *digest = NULL;
        const struct known_file *file = json_unpack(json_array_get(list, i), "[s,s]", &path, &digest) == 0
                                            ? look_up(path, &fresh_bytes)
                                            : NULL;
        if (file && strcmp(file->digest.hex, digest) == 0) {
            fds[json_array_size(matched)] = file->copy_fd;
            json_array_append_new(matched, json_integer((json_int_t)i));
        }
    }
    return matched;
}

void files_keep(struct held_files *files, json_t *matched)
{
    struct held_files offered = *files;
    *files = (struct held_files){0};
    for (; files->count < json_array_size(matched) && files->count < MOST_HELD_FILES; files->count++) {
        uint64_t position = (uint64_t)json_integer_value(json_array_get(matched, files->count));
        if (position < offered.count)
            files->ids[files->count] = offered.ids[position];
    }
}
