/* The parsers, each behind a function that takes any bytes, and aborts if what is accepted is unsound.
 * They work in the present folder. */
#ifndef PVMLB_TESTS_FUZZ_TARGETS_H
#define PVMLB_TESTS_FUZZ_TARGETS_H

#include <stdbool.h>

struct fuzz_target {
    const char *name;
    void (*write_seed)(const char *path);
    bool (*read)(const char *path); /* false if it refuses the file */
};

extern const struct fuzz_target fuzz_targets[]; /* ends with a NULL name */

#endif
