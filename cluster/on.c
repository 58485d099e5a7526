/* on HOST COMMAND...: runs a command on a host of the test cluster, with this folder, environment and stdio.
 * on --serve HOST is the other end: the host's first process, which also reaps its orphans. */
#include <err.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <unistd.h>

enum { STREAMS = 3, REQUEST_BYTES = 128 * 1024, MOST_STRINGS = 4096 };

struct request {
    int argument_count;
    char strings[REQUEST_BYTES]; /* the folder, the arguments, the environment */
};

union rights {
    char bytes[CMSG_SPACE(STREAMS * sizeof(int))];
    struct cmsghdr header;
};

static struct request request;

static struct sockaddr_un address_of(const char *host)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    const char *cluster = getenv("CLUSTER_DIR");
    if (!cluster)
        errx(2, "this is not inside a test cluster");
    snprintf(address.sun_path, sizeof address.sun_path, "%s/run/%s", cluster, host);
    return address;
}

static _Noreturn void execute(size_t bytes, const union rights *rights)
{
    static char *strings[MOST_STRINGS + 2];
    int fds[STREAMS];
    memcpy(fds, CMSG_DATA(&rights->header), sizeof fds);
    for (int i = 0; i < STREAMS; i++)
        dup2(fds[i], i);
    char *at = request.strings + strlen(request.strings) + 1;
    for (int i = 0; at < (char *)&request + bytes && i < MOST_STRINGS; at += strlen(at) + 1, i++)
        strings[i + (i >= request.argument_count)] = at;
    environ = strings + request.argument_count + 1;
    /* The shell that started this host in the background has set these to be ignored. */
    signal(SIGINT, SIG_DFL);
    signal(SIGQUIT, SIG_DFL);
    if (chdir(request.strings) != 0 && chdir("/") != 0)
        err(127, "chdir");
    if (strings[0])
        execvp(strings[0], strings);
    err(127, "%s", strings[0]);
}

static _Noreturn void attend(int client)
{
    union rights rights = {{0}};
    struct iovec part = {&request, sizeof request - 1};
    struct msghdr message = {
        .msg_iov = &part, .msg_iovlen = 1, .msg_control = &rights, .msg_controllen = sizeof rights};
    signal(SIGCHLD, SIG_DFL);
    ssize_t bytes = recvmsg(client, &message, MSG_CMSG_CLOEXEC);
    pid_t child = bytes > 0 ? fork() : -1;
    if (child == 0)
        execute((size_t)bytes, &rights);
    /* A pipe's reader must see its end when the command closes it. */
    dup2(client, STDIN_FILENO);
    closefrom(STREAMS);
    int status = 0;
    if (child > 0 && waitpid(child, &status, 0) == child) {
        status = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
        send(STDIN_FILENO, &status, sizeof status, MSG_NOSIGNAL);
    }
    _exit(0);
}

static _Noreturn void serve(const char *host)
{
    struct sockaddr_un address = address_of(host);
    int listener = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);
    if (bind(listener, (struct sockaddr *)&address, sizeof address) != 0 || listen(listener, SOMAXCONN) != 0)
        err(1, "%s", address.sun_path);
    signal(SIGCHLD, SIG_IGN);
    for (;;) {
        int client = accept4(listener, NULL, NULL, SOCK_CLOEXEC);
        if (client >= 0 && fork() == 0)
            attend(client);
        close(client);
    }
}

static char *append_all(char *at, char **strings)
{
    for (; *strings; strings++) {
        if (strlen(*strings) + 2 > (size_t)(request.strings + REQUEST_BYTES - at))
            errx(2, "the command and its environment are too long");
        at = stpcpy(at, *strings) + 1;
    }
    return at;
}

static int call(const char *host, int argument_count, char **arguments)
{
    request.argument_count = argument_count;
    if (!getcwd(request.strings, PATH_MAX))
        *request.strings = '\0';
    char *end = append_all(append_all(request.strings + strlen(request.strings) + 1, arguments), environ);
    union rights rights = {{0}};
    rights.header = (struct cmsghdr){
        .cmsg_len = CMSG_LEN(STREAMS * sizeof(int)), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS};
    memcpy(CMSG_DATA(&rights.header), (int[]){0, 1, 2}, STREAMS * sizeof(int));
    struct iovec part = {&request, (size_t)(end - (char *)&request)};
    struct msghdr message = {
        .msg_iov = &part, .msg_iovlen = 1, .msg_control = &rights, .msg_controllen = sizeof rights};

    struct sockaddr_un address = address_of(host);
    int server = socket(AF_UNIX, SOCK_SEQPACKET, 0);
    if (connect(server, (struct sockaddr *)&address, sizeof address) != 0 || sendmsg(server, &message, 0) < 0)
        err(255, "%s", host);
    close(STDIN_FILENO);
    close(STDOUT_FILENO);
    int status = 255;
    return recv(server, &status, sizeof status, 0) == sizeof status ? status : 255;
}

int main(int argc, char **argv)
{
    if (argc < 3)
        errx(2, "usage: on HOST COMMAND [ARG...]");
    if (strcmp(argv[1], "--serve") == 0)
        serve(argv[2]);
    return call(argv[1], argc - 2, argv + 2);
}
