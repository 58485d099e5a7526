#include "sim/agenda.h"

#include "base/base.h"

#include <stdlib.h>
#include <string.h>

static bool is_before(const struct entry *a, const struct entry *b)
{
    return a->at_s < b->at_s || (a->at_s == b->at_s && a->serial < b->serial);
}

void agenda_add(struct agenda *agenda, double at_s, happening *happen, int subject, const void *parcel,
                size_t parcel_bytes)
{
    struct entry entry = {at_s, agenda->serial++, happen, subject,
                          parcel ? memcpy(allocate(1, parcel_bytes), parcel, parcel_bytes) : NULL};
    if (agenda->count == agenda->room)
        agenda->heap = must(reallocarray(agenda->heap, agenda->room = 2 * agenda->room + 64, sizeof entry));
    size_t at = agenda->count++;
    for (; at > 0 && is_before(&entry, &agenda->heap[(at - 1) / 2]); at = (at - 1) / 2)
        agenda->heap[at] = agenda->heap[(at - 1) / 2];
    agenda->heap[at] = entry;
}

bool agenda_step(struct agenda *agenda, struct world *world)
{
    if (agenda->count == 0)
        return false;
    struct entry *heap = agenda->heap;
    struct entry next = heap[0];
    struct entry last = heap[--agenda->count];
    size_t at = 0;
    for (size_t child = 1; child < agenda->count; at = child, child = 2 * at + 1) {
        child += child + 1 < agenda->count && is_before(&heap[child + 1], &heap[child]);
        if (!is_before(&heap[child], &last))
            break;
        heap[at] = heap[child];
    }
    heap[at] = last;
    agenda->now_s = next.at_s;
    next.happen(world, next.subject, next.parcel);
    free(next.parcel);
    return true;
}

void agenda_clear(struct agenda *agenda)
{
    for (size_t i = 0; i < agenda->count; i++)
        free(agenda->heap[i].parcel);
    free(agenda->heap);
}
