#include "tests/fuzz/targets.h"

#include "base/base.h"

#include <assert.h>
#include <stdio.h>
#include <sys/socket.h>
#include <unistd.h>

extern const struct fuzz_target fuzz_trace, fuzz_states, fuzz_history, fuzz_model, fuzz_configuration,
    fuzz_scenario, fuzz_hostfile, fuzz_message, fuzz_frames, fuzz_requests, fuzz_spawn, fuzz_image;

const struct fuzz_target *const fuzz_targets[] = {
#if CAN_MIGRATE
    &fuzz_image,
#endif
    &fuzz_trace,    &fuzz_states,  &fuzz_history, &fuzz_model,    &fuzz_configuration, &fuzz_scenario,
    &fuzz_hostfile, &fuzz_message, &fuzz_frames,  &fuzz_requests, &fuzz_spawn,         NULL};

struct fuzz_input *fuzz_input_read(const char *path)
{
    static struct fuzz_input input;
    FILE *file = must(fopen(path, "r"));
    input.count = fread(input.bytes, 1, sizeof input.bytes - 1, file);
    input.bytes[input.count] = '\0';
    fclose(file);
    return &input;
}

void fuzz_input_offer(const struct fuzz_input *input, int ends[2])
{
    assert(socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0 &&
           write(ends[1], input->bytes, input->count) == (ssize_t)input->count &&
           shutdown(ends[1], SHUT_WR) == 0);
}
