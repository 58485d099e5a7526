/* Finds the installed parts relative to one another, so that an installation can be moved whole. */
#ifndef PVMLB_BASE_INSTALL_H
#define PVMLB_BASE_INSTALL_H

/* Relative to the folder of the hook. */
#define PART_HOOK "libpvmhook.so"
#define PART_RESTORER "pvmlb-restorer"
#define PART_DEMO "demo"
#define PART_COMMAND PKGLIB_TO_BIN "/pvmlb"
#define PART_DAEMON PKGLIB_TO_SBIN "/pvmlbd"

/* TO_PKGLIB leads from this program's folder to the hook's. Ends the process if the part is missing. */
char *install_find(const char *to_pkglib, const char *part);

#endif
