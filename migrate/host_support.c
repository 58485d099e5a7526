#include "migrate/host_kind.h"

#include <string.h>
#include <sys/utsname.h>

bool host_can_migrate(void)
{
    struct utsname system;
    return CAN_MIGRATE && uname(&system) == 0 && strverscmp(system.release, "5.10") >= 0;
}
