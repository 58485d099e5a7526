/* Spares a move the mapped files, such as libc, of which the target has the same bytes. Home lists their
 * digests. The target keeps a sealed copy of each that it can match, so that a visitor is safe from whatever
 * happens to the file afterwards. */
#ifndef PVMLB_LBD_FILES_H
#define PVMLB_LBD_FILES_H

#include "wire/hook_protocol.h"

#include <jansson.h>

/* At home. Returns [[path, digest], ...] for the process's files, and fills in OFFERED to match. */
json_t *files_list(int pid, struct held_files *offered);
/* On the target. Returns the positions in LIST of those that it holds, and their descriptors, which stay
 * open until the next event. */
json_t *files_match(json_t *list, int fds[MOST_HELD_FILES]);
/* At home again. Keeps those of FILES that are at the positions MATCHED. */
void files_keep(struct held_files *files, json_t *matched);

#endif
