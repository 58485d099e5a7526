/* A frozen task as a stream of messages. Images go from memory to memory and never touch a disk. */
#ifndef PVMLB_MIGRATE_IMAGE_H
#define PVMLB_MIGRATE_IMAGE_H

#include "migrate/link.h"
#include "migrate/regions.h"
#include "wire/task_page.h"

/* Sends the traveller and the pages in use, less those in HELD files, and adds their size to *BYTES. With
 * HELD NULL the image goes home, and leaves out what the deputy still has mapped. */
enum move_outcome image_send(struct link *link, const struct regions *regions, const struct held_files *held,
                             uint64_t *bytes);

bool image_receive_traveller(struct link *link);
/* Maps the rest of an image into this process, whose memory must be clear. On failure too, the image has
 * been read to its end, unless the link broke. */
enum move_outcome image_receive_memory(struct link *link, bool at_home, uint64_t *bytes);

/* Reads the rest of an image and drops it. */
void image_discard(struct link *link);

#endif
