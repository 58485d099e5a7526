#include "migrate/host_kind.h"

#include "wire/task_page.h"

#include <stddef.h>

#if CAN_MIGRATE
#include "migrate/x86_64/features.h"

#include <elf.h>
#include <sodium.h>
#include <string.h>
#include <sys/auxv.h>

static uint32_t digest(const void *data, size_t bytes)
{
    unsigned char hash[crypto_generichash_BYTES_MIN];
    uint32_t value = 0;
    crypto_generichash(hash, sizeof hash, data, bytes, NULL, 0);
    memcpy(&value, hash, sizeof value);
    return value | 1;
}

static uint32_t digest_of_vdso(void)
{
    const Elf64_Ehdr *header = (const Elf64_Ehdr *)getauxval(AT_SYSINFO_EHDR);
    return digest(header, header ? header->e_shoff : 0);
}
#endif

struct host_kind host_kind_detect(void)
{
#if CAN_MIGRATE
    if (host_can_migrate()) {
        struct cpu_features features = cpu_features_read();
        return (struct host_kind){digest(features.words, sizeof features.words), features.xsave_bytes,
                                  digest_of_vdso()};
    }
#endif
    return (struct host_kind){0};
}

const char *host_kind_obstacle(struct host_kind from, struct host_kind to)
{
    if (!from.features || !to.features)
        return move_outcome_text(MOVE_UNSUPPORTED);
    if (from.features != to.features)
        return "the target has other CPU features";
    if (from.xsave_bytes != to.xsave_bytes)
        return "the target has another xsave size";
    return from.vdso != to.vdso ? "the target has another vDSO (kernel build)" : NULL;
}
