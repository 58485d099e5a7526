#include "tests/unit/unit.h"

#include "predict/random.h"
#include "tests/fuzz/targets.h"

#include <stdio.h>
#include <string.h>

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

TEST(no_damage_to_a_sound_input_upsets_its_parser)
{
    static struct fuzz_input seed;
    static struct fuzz_input input;
    struct random random = {1};
    for (const struct fuzz_target *const *target = fuzz_targets; *target; target++) {
        (*target)->write_seed("seed");
        if (!(*target)->read("seed"))
            fail_msg("the seed of %s is refused", (*target)->name);
        seed = *fuzz_input_read("seed");
        int refusals = 0;
        for (int round = 0; round < 400; round++) {
            input = seed;
            for (int changes = 0; changes <= round % 3; changes++)
                input.count = mutate(input.bytes, input.count, &random);
            FILE *file = must(fopen("input", "w"));
            fwrite(input.bytes, 1, input.count, file);
            fclose(file);
            refusals += !(*target)->read("input");
        }
        assert_in_range(refusals, 1, 400);
    }
}

SUITE(fuzz, cmocka_unit_test(no_damage_to_a_sound_input_upsets_its_parser));
