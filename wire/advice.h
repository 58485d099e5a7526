/* The faults that stop a newcomer, each with its cure. `doctor` lists them, and `run` and `start` say the
 * same. */
#ifndef PVMLB_WIRE_ADVICE_H
#define PVMLB_WIRE_ADVICE_H

#define FAULT_ROOT "PVM refuses to run as root"
#define CURE_ROOT "use an ordinary user, or set PVM_ALLOW_ROOT=1"

#define FAULT_LONG_TMP "$PVM_TMP is too long for the address of a socket"
#define CURE_LONG_TMP "choose a shorter folder"

#define FAULT_LOOPBACK "its name resolves to a loopback address, at which other hosts cannot reach it"
#define CURE_LOOPBACK "give the name its real address in /etc/hosts"

#define FAULT_UNRESOLVED "its name does not resolve"
#define CURE_UNRESOLVED CURE_LOOPBACK

/* Takes the program's name. */
#define FAULT_NOT_FOUND "pvmd cannot find %s"
#define CURE_NOT_FOUND                                                                                       \
    "put it in ~/pvm3/bin/$PVM_ARCH, or add its folder to ep= in the host file and restart PVM"

#define CURE_INSTALL "install the same pvmlb at the same prefix on every host"
#define CURE_FIREWALL "let the hosts reach one another on ephemeral TCP ports"

#endif
