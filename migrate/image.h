/* A frozen task as a stream of messages. Images go from memory to memory and never touch a disk. */
#ifndef PVMLB_MIGRATE_IMAGE_H
#define PVMLB_MIGRATE_IMAGE_H

#include "migrate/link.h"
#include "migrate/regions.h"
#include "wire/task_page.h"

/* Sends the traveller and the pages in use, and adds their size to *BYTES. An image that goes HOMEWARD
 * leaves out the files that the deputy still has mapped. */
enum move_outcome image_send(struct link *link, const struct regions *regions, bool homeward,
                             uint64_t *bytes);

bool image_receive_traveller(struct link *link);
/* Maps the rest of an image into this process, whose memory must be clear. On failure too, the image has
 * been read to its end, unless the link broke. */
enum move_outcome image_receive_memory(struct link *link, bool at_home, uint64_t *bytes);

/* Passes a whole image on, or drops it if TO is NULL. The outcome is the sender's. */
enum move_outcome image_pass(struct link *from, struct link *to, uint64_t *bytes);

#endif
