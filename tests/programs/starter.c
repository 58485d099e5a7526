/* starter HOSTFILE [ask]: starts pvmd itself, with "ask" only if it finds none. Prints the number of hosts.
 */
#include "tests/programs/support.h"

int main(int argc, char **argv)
{
    int hosts = 0;
    pvm_setopt(PvmAutoErr, 0);
    if (argc == 2 || pvm_mytid() < 0)
        REQUIRE(pvm_start_pvmd(1, argv + 1, true) == 0);
    REQUIRE(pvm_config(&hosts, NULL, NULL) == 0);
    printf("%d hosts\n", hosts);
    return pvm_exit() < 0;
}
