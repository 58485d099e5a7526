/* Trains the network on a background thread, so that the event loop never waits for it. */
#ifndef PVMLB_LBD_TRAINER_H
#define PVMLB_LBD_TRAINER_H

#include "predict/forecaster.h"

/* Hands over the result of a training that has finished, and starts the next if one is due. */
void trainer_tend(struct forecaster *forecaster);

#endif
