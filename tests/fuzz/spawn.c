/* The request that the hook takes out of pvm_spawn. */
#include "tests/fuzz/targets.h"

#include "base/base.h"
#include "pvmhook/libpvm.h"
#include "pvmhook/spawn_request.h"

#include <assert.h>
#include <string.h>

extern int pvmmytid;

/* With a tid, libpvm does not look for a pvmd. */
static void prepare(void)
{
    pvmmytid = 0x40001;
    libpvm_bind(NULL);
    pvm_setopt(PvmAutoErr, 0);
}

/* Takes the send buffer, as the bytes that pvmd would get. */
static struct fuzz_input *take_packed(void)
{
    static struct fuzz_input packed;
    struct reading reading;
    assert(libpvm_begin_reading(&reading) && reading.bytes < (int)sizeof packed.bytes);
    packed.count = (size_t)reading.bytes;
    pvm_upkbyte(packed.bytes, reading.bytes, 1);
    pvm_freebuf(reading.sending);
    return &packed;
}

static void seed_spawn(const char *path)
{
    prepare();
    spawn_request_pack(&(struct spawn_request){"worker",
                                               PvmTaskHost,
                                               "node2:/tmp",
                                               3,
                                               {2, (char *[]){"a", ""}},
                                               {1, 2, 3, 4, 5, 6},
                                               {2, (char *[]){"LD_PRELOAD=a.so b.so", "X=1"}},
                                               2});
    const struct fuzz_input *packed = take_packed();
    FILE *file = must(fopen(path, "w"));
    fwrite(packed->bytes, 1, packed->count, file);
    fclose(file);
}

static bool begins_with(const struct text_list *list, const struct text_list *start)
{
    for (int i = 0; i < start->count; i++)
        if (i >= list->count || strcmp(list->items[i], start->items[i]) != 0)
            return false;
    return true;
}

/* What is accepted is sent on whole. */
static bool read_spawn(const char *path)
{
    struct fuzz_input *input = fuzz_input_read(path);
    struct spawn_request request;
    struct spawn_request again;
    prepare();
    int buffer = pvm_initsend(PvmDataFoo);
    pvm_pkbyte(input->bytes, (int)input->count, 1);
    bool is_read = spawn_request_read(&request);
    assert(pvm_getsbuf() == buffer && pvm_getrbuf() == 0);
    pvm_freebuf(buffer);
    if (is_read) {
        struct text_list exported = request.environment;
        assert(spawn_request_add_hook(&request) && spawn_request_pack(&request) &&
               spawn_request_read(&again));
        assert(strcmp(again.file, request.file) == 0 && strcmp(again.where, request.where) == 0 &&
               again.flags == request.flags && again.count == request.count &&
               memcmp(again.destinations, request.destinations, sizeof again.destinations) == 0 &&
               again.arguments.count == request.arguments.count &&
               begins_with(&again.arguments, &request.arguments) &&
               begins_with(&again.environment, &exported));
        pvm_freebuf(pvm_getsbuf());
        spawn_request_free(&again);
    }
    spawn_request_free(&request);
    return is_read;
}

const struct fuzz_target fuzz_spawn = {"spawn", seed_spawn, read_spawn};
