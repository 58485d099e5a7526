/* Refits the models on a background thread, so that the event loop never waits, and keeps them in this
 * host's model file. */
#ifndef PVMLB_LBD_TRAINER_H
#define PVMLB_LBD_TRAINER_H

#include "predict/forecaster.h"

/* Loads the file if it is new. Hands over a refit that has finished, and starts the next if one is due. */
void trainer_tend(struct forecaster *forecaster);
/* Saves what has been learnt since the last time. */
void trainer_finish(struct forecaster *forecaster);

/* What the user should know about the model file, or "". */
const char *trainer_notice(void);

#endif
