#include "tests/unit/unit.h"

#include "predict/random.h"
#include "tests/fuzz/targets.h"

#include <stdio.h>
#include <string.h>

enum { MOST_BYTES = 2048 };

/* Changes a byte, or copies a stretch to another place, or cuts off the end. */
static size_t mutate(char *bytes, size_t count, struct random *random)
{
    static const char telling[] = "0199-.,;e\"\\{}()=\n\r \xff";
    size_t at = random_below(random, count);
    size_t from = random_below(random, count);
    size_t kind = random_below(random, 8);
    if (kind < 5)
        bytes[at] = telling[random_below(random, sizeof telling)];
    else if (kind < 7)
        memmove(bytes + at, bytes + from, 1 + random_below(random, count - (at > from ? at : from)) % 12);
    return kind == 7 ? at + 1 : count;
}

TEST(no_damage_to_a_sound_file_upsets_its_parser)
{
    struct random random = {1};
    for (const struct fuzz_target *target = fuzz_targets; target->name; target++) {
        char seed[MOST_BYTES];
        target->write_seed("seed");
        assert_true(target->read("seed"));
        FILE *file = must(fopen("seed", "r"));
        size_t seed_bytes = fread(seed, 1, sizeof seed, file);
        fclose(file);
        int refusals = 0;
        for (int round = 0; round < 400; round++) {
            char bytes[MOST_BYTES];
            size_t count = seed_bytes;
            memcpy(bytes, seed, count);
            for (int changes = 0; changes <= round % 3; changes++)
                count = mutate(bytes, count, &random);
            file = must(fopen("input", "w"));
            fwrite(bytes, 1, count, file);
            fclose(file);
            refusals += !target->read("input");
        }
        assert_in_range(refusals, 1, 400);
    }
}

SUITE(fuzz, cmocka_unit_test(no_damage_to_a_sound_file_upsets_its_parser));
