/* The instruction sets that a program may have chosen to use. */
#ifndef PVMLB_MIGRATE_FEATURES_H
#define PVMLB_MIGRATE_FEATURES_H

#include <stdint.h>

struct cpu_features {
    uint32_t words[16];
    uint32_t xsave_bytes;
};

struct cpu_features cpu_features_read(void);

#endif
