/* The parsers, each behind a function that takes any bytes, and aborts if what is accepted is unsound.
 * They work in the present folder. */
#ifndef PVMLB_TESTS_FUZZ_TARGETS_H
#define PVMLB_TESTS_FUZZ_TARGETS_H

#include <stdbool.h>
#include <stddef.h>

struct fuzz_target {
    const char *name;
    void (*write_seed)(const char *path);
    bool (*read)(const char *path); /* false if it refuses the file */
};

extern const struct fuzz_target *const fuzz_targets[]; /* ends with NULL */

struct fuzz_input {
    size_t count;
    char bytes[32 * 1024];
};

/* Good until the next call. */
struct fuzz_input *fuzz_input_read(const char *path);
/* Makes a pair of sockets, from the first of which all of the input can be read. */
void fuzz_input_offer(const struct fuzz_input *input, int ends[2]);

#endif
