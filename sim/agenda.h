/* The virtual clock, and what is to happen when. */
#ifndef PVMLB_SIM_AGENDA_H
#define PVMLB_SIM_AGENDA_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct world;

/* PARCEL is a copy of what was given to agenda_add, or NULL. */
typedef void happening(struct world *world, int subject, const void *parcel);

struct entry {
    double at_s;
    uint64_t serial; /* so that what is due at one time happens in the order of asking */
    happening *happen;
    int subject;
    void *parcel;
};

/* All zero, it is empty. */
struct agenda {
    double now_s;
    uint64_t serial;
    size_t count;
    size_t room;
    struct entry *heap;
};

void agenda_add(struct agenda *agenda, double at_s, happening *happen, int subject, const void *parcel,
                size_t parcel_bytes);
/* Moves the clock to the next entry and makes that happen. False if there is none. */
bool agenda_step(struct agenda *agenda, struct world *world);
void agenda_clear(struct agenda *agenda);

#endif
