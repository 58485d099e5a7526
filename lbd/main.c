#include "base/install.h"
#include "lbd/daemon.h"
#include "lbd/launch.h"
#include "lbd/power.h"

#include <err.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char usage[] =
    "Usage: pvmlbd --help | --version\n"
    "The pvmlb daemon. It is started through PVM: use `pvmlb start`. See pvmlbd(8).\n";

int main(int argc, char **argv)
{
    const char *mode = argc > 1 ? argv[1] : "";
    if (strcmp(mode, "--help") == 0 || strcmp(mode, "--version") == 0) {
        fputs(mode[2] == 'h' ? usage : "pvmlbd " PACKAGE_VERSION "\n", stdout);
        return 0;
    }
    if (sodium_init() < 0)
        errx(1, "libsodium cannot start");
    self.pvmd_pid = getppid();
    self.daemon_path = install_find(SBIN_TO_PKGLIB, PART_DAEMON);
    self.restorer_path = CAN_MIGRATE ? install_find(SBIN_TO_PKGLIB, PART_RESTORER) : NULL;
    self.settings = settings_default();
    self.keys = key_pair_random();
    if (argc == 2 && strcmp(mode, "--launch") == 0)
        return launch_cluster();
    if (argc == 2 && strcmp(mode, "--extend") == 0)
        return launch_extend();
    if (argc == 3 && strcmp(mode, "--sleep") == 0)
        return power_sleep(argv[2]);
    if (argc == 3 && strcmp(mode, "--wake") == 0)
        return power_wake(argv[2]);
    if (argc == 3 && strcmp(mode, "--examine") == 0)
        return launch_examine(argv[2]);
    if (argc == 2 && strcmp(mode, "--revive") == 0)
        return launch_revive();
    if (argc == 5 && strcmp(mode, "--join") == 0)
        return launch_join(argv[2], argv[3], argv[4]);
    fputs(usage, stderr);
    return 2;
}
