#include "migrate/x86_64/features.h"

#include <cpuid.h>
#include <sys/platform/x86.h>

struct cpu_features cpu_features_read(void)
{
    /* glibc's "active" bits leave out power management, mitigations and what the kernel has switched off. */
    static const unsigned leaves[] = {CPUID_INDEX_1, CPUID_INDEX_7, CPUID_INDEX_80000001,
                                      CPUID_INDEX_7_ECX_1};
    struct cpu_features features = {{0}, 0};
    for (unsigned i = 0; i < sizeof features.words / sizeof *features.words; i++)
        features.words[i] = __x86_get_cpuid_feature_leaf(leaves[i / 4])->active_array[i % 4];
    unsigned unused = 0;
    __get_cpuid_count(0xd, 0, &unused, &features.xsave_bytes, &unused, &unused);
    return features;
}
