/* The calls that the deputy can make for its task, and what their arguments point to. */
#ifndef PVMLB_MIGRATE_CALL_TABLE_H
#define PVMLB_MIGRATE_CALL_TABLE_H

#include <stdint.h>

enum argument_kind {
    ARGUMENT_VALUE,
    ARGUMENT_FD,
    ARGUMENT_NULL, /* anything else needs home */
    /* Read by the call. */
    ARGUMENT_PATH,
    ARGUMENT_OPENED_PATH,
    ARGUMENT_INPUT,
    /* Perhaps changed by it. */
    ARGUMENT_CHANGED,
    ARGUMENT_FD_SET,
    ARGUMENT_ADDRESS, /* the next argument points to its size */
    /* Filled with as many bytes as the result says. */
    ARGUMENT_OUTPUT,
};

struct argument {
    uint8_t kind;
    uint8_t counted_by; /* the argument, from 1, that says how many items there are; 0 for one */
    uint16_t item_bytes;
};

struct call_shape {
    uint16_t known;
    uint16_t traits;
    struct argument arguments[6];
};

/* NULL if the call, with these arguments, can only be made at home. */
const struct call_shape *call_shape_of(long number, const long arguments[6]);

#endif
