/* Looks at this host for the faults of wire/advice.h. Findings are objects with "fault" and "cure". */
#ifndef PVMLB_WIRE_CHECKUP_H
#define PVMLB_WIRE_CHECKUP_H

#include <jansson.h>
#include <stdbool.h>

#define PVM_DEFAULT_PATH "$HOME/pvm3/bin/$PVM_ARCH:$PVM_ROOT/bin/$PVM_ARCH"

void checkup_note(json_t *findings, const char *cure, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* FAULT_LOOPBACK or FAULT_UNRESOLVED for this host's own name; or NULL. */
const char *checkup_name(void);
/* Whether pvmd's log is a leftover, which keeps a new one from being written. */
void checkup_log(json_t *findings, bool pvmd_is_up);
/* In a child of pvmd, whose search path is PATH, or with "" that of its environment. */
void checkup_program(json_t *findings, const char *path, const char *program);

#endif
