/* Trained models in a file: JSON, with a format version and a checksum. */
#ifndef PVMLB_PREDICT_STORE_H
#define PVMLB_PREDICT_STORE_H

#include "base/base.h"
#include "predict/forecaster.h"

enum { MODEL_FORMAT_VERSION = 1, MODEL_LIMIT_BYTES = 1 << 20 };

/* This host's own file, which has its name in case the home folder is shared. The caller frees it. */
char *store_default_path(void);

/* Replaces the file in one step, making its folders if need be. */
bool store_write(const char *path, const struct knowledge *knowledge, struct error *error);
/* On failure KNOWLEDGE is unchanged. */
bool store_read(const char *path, struct knowledge *knowledge, struct error *error);

#endif
