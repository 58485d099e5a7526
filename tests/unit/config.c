#include "tests/unit/unit.h"

#include "config/file.h"
#include "predict/forecaster.h"
#include "predict/random.h"

#include <stdlib.h>
#include <string.h>

static const char example[] = "version = 1;\npolicy = \"cjd\";\nsampling = { period = 2; };\n"
                              "thresholds = { lmin = 0.5; lmax = 1.5; adaptive = true; };\n"
                              "predictor = { model = \"ga-bp\"; };\nmigration = { enabled = false; };\n";

static struct settings load_for(const char *text, const char *host, const char *program)
{
    struct error error;
    write_file("test.conf", text);
    json_t *configuration = config_load("test.conf", &error);
    if (!configuration)
        fail_msg("%s", error.text);
    struct settings settings = configuration_for(configuration, host, program);
    json_decref(configuration);
    return settings;
}

static struct settings load(const char *text)
{
    return load_for(text, NULL, NULL);
}

static void assert_is_example(struct settings settings)
{
    assert_true(settings.policy == POLICY_CJD && settings.tuning.period_s == 2 &&
                settings.model == MODEL_GABP && !settings.migration);
    assert_true(settings.thresholds.lmin == 0.5 && settings.thresholds.lmax == 1.5 &&
                settings.thresholds.adaptive);
}

TEST(files_are_read_as_people_save_them)
{
    assert_is_example(load(example));
    assert_is_example(
        load("\xef\xbb\xbf# title, 1,5 /* \"\r\n\r\nPolicy: \"CJD\"\r\nSampling = { Period = 2.0 }\r\n"
             "thresholds = { lmin = .5, lmax = 15e-1, adaptive = TRUE }\r\n"
             "predictor = { model = \"GA-BP\" } migration = { enabled = false } # no line end"));
    assert_false(load("# old line ends\rmigration = { enabled = false; };\r").migration);
    assert_true(load("").migration);
}

TEST(a_threshold_is_fixed_unless_the_file_says_adaptive)
{
    assert_false(load("thresholds = { lmax = 3; };").thresholds.adaptive);
    assert_true(load("thresholds = { adaptive = true; lmax = 3; };").thresholds.adaptive);
    assert_true(load("policy = \"cjd\";").thresholds.adaptive);
}

TEST(the_first_matching_program_decides)
{
    static const char text[] =
        "programs = ( { name = \"solver-ok\"; migration = { enabled = true; }; },\n"
        "  { Migration = { enabled = false }; Name = \"solver*\"; policy = \"group\" } );";
    assert_true(load_for(text, NULL, "solver-ok").migration && load_for(text, NULL, "other").migration);
    assert_false(load_for(text, NULL, "solver2").migration);
    assert_int_equal(load_for(text, NULL, "solver-ok").policy, POLICY_GROUP);
}

TEST(a_host_starts_from_the_general_settings_wherever_they_stand)
{
    static const char text[] = "hosts = ( { name = \"Lab-?\"; thresholds = { lmin = 3; }; }, { name = \"*\"; "
                               "thresholds = { lmax = 1; }; } );"
                               "thresholds = { lmax = 4; adaptive = true; };";
    struct threshold_rule rule = load_for(text, "lab-1", NULL).thresholds;
    assert_true(rule.lmin == 3 && rule.lmax == 4 && !rule.adaptive);
    assert_true(load_for(text, "lab-10", NULL).thresholds.lmax == 1 && load(text).thresholds.lmax == 4);
}

static char *shown(const char *text)
{
    char *printed = NULL;
    size_t bytes = 0;
    struct error error;
    write_file("test.conf", text);
    json_t *configuration = config_load("test.conf", &error);
    if (!configuration)
        fail_msg("%s", error.text);
    FILE *file = must(open_memstream(&printed, &bytes));
    config_print(configuration, file);
    fclose(file);
    json_decref(configuration);
    return printed;
}

TEST(files_that_mean_the_same_are_shown_the_same_and_that_reads_back)
{
    char *texts[] = {
        shown("Hosts = { group = { name = \"a\\\"\\\\\\n\xc3\xa9\"; }; name = \"x\"; Sampling = { period = 1 "
              "} } policy = \"CJD\"; costs = { call = 0.00001234567890123456 }"),
        shown("policy = \"cjd\"; programs = (); costs = { call = 1.234567890123456e-5; }; sampling = { "
              "period = 0.25; };"
              "hosts = ({ name = \"x\"; sampling = { period = 1.0; }; group = { name = "
              "\"a\\\"\\\\\\x0a\xc3\xa9\"; }; });"),
        NULL,
    };
    texts[2] = shown(texts[0]);
    assert_contains(texts[0], "policy = \"cjd\";");
    assert_string_equal(texts[0], texts[1]);
    assert_string_equal(texts[0], texts[2]);
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        free(texts[i]);
}

TEST(a_wrong_file_is_refused_with_line_and_cause)
{
    static const char *const cases[][2] = {
        {"\n\npolicy = cjd;", "test.conf:3: syntax error"},
        {"policy = \"best\";", ":1: policy must be \"cjd-hlp\", \"cjd\", \"group\" or \"static\""},
        {"sampling = {\n perod = 1; };",
         ":2: unknown key sampling.perod; the nearest known is sampling.period"},
        {"lmax = 2;", "nearest known is thresholds.lmax"},
        {"tresholds = { lmax = 2; };", "nearest known is thresholds."},
        {"host = ();", "nearest known is hosts"},
        {"standby = { suspend = \"off\"; };", "needs standby.resume"},
        {"group = { size = 2.5; };", "a whole number"},
        {"hosts = { name = \"a\";\nthresholds = { lmin = 5; }; };", ":2: thresholds.lmin (5) must be below"},
        {"sampling = 1;", ":1: sampling must be a group"},
        {"sampling = { period = \"1\"; };", "without quotes"},
        {"sampling = { period = 0; };", "from 0.01 to 60"},
        {"sampling = { period = 1e999; };", "from 0.01 to 60"},
        {"sampling = { period = 4294967297; };", "too large"},
        {"sampling = { period = 0,5; };", "decimal point"},
        {"migration = { enabled = 1; };", "true or false"},
        {"\nthresholds = { lmin = 2; };", ":2: thresholds.lmin (2) must be below"},
        {"policy = \"cjd\";\nPOLICY = \"static\";", ":2: policy is set twice"},
        {"\n/* unclosed\npolicy = \"cjd\";", ":2: this comment is never closed"},
        {"policy = \"cjd;", ":1: this string is never closed"},
        {"@include \"/\"", "@include"},
        {"programs = ( \"solver\" );", "expected the form"},
        {"programs = (\n{ name = \"a\"; } );", ":2: this program sets nothing"},
        {"programs = ( { name = \"a\"; protocol = \"published\"; } );", "cannot have its own protocol"},
        {"programs = ( { name = \"/bin/a\"; migration = { enabled = false; }; } );", "without a folder"},
        {"\npolicy =\xc2\xa0\"cjd\";", ":2: outside quotes only ASCII"},
        {"version = 2;", "version = 1"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct error error;
        write_file("test.conf", cases[i][0]);
        assert_null(config_load("test.conf", &error));
        assert_contains(error.text, cases[i][1]);
    }
}

TEST(what_is_no_configuration_is_refused_by_name)
{
    static const char *const cases[][2] = {{"missing.conf", "missing.conf: No such file"},
                                           {"/", "/: Is a directory"},
                                           {"/dev/zero", "limit"},
                                           {"/proc/self/auxv", "UTF-8"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct error error;
        assert_null(config_load(cases[i][0], &error));
        assert_contains(error.text, cases[i][1]);
    }
}

TEST(whatever_is_accepted_can_travel_between_daemons)
{
    /* libconfig 1.5 leaks the string at which it meets a syntax error, so the quotes are left alone. */
    static const char numbers_only[] =
        "sampling = { period = 0.25; };\nthresholds = { lmin = 0.5; lmax = 1.5; adaptive = true; };\n";
    static const char alphabet[] = "0123456789.-e;={}#/*\n xL,";
    struct random random = {1};
    int accepted = 0;
    for (int round = 0; round < 1000; round++) {
        char text[sizeof numbers_only];
        struct error error;
        memcpy(text, numbers_only, sizeof text);
        size_t at = random_below(&random, sizeof text - 1);
        text[at] = alphabet[random_below(&random, sizeof alphabet - 1)];
        write_file("test.conf", text);
        json_t *json = config_load("test.conf", &error);
        if (!json) {
            assert_contains(error.text, "test.conf:");
            continue;
        }
        char *sent = json_dumps(json, 0);
        json_t *copy = json_loads(sent, 0, NULL);
        assert_true(json_equal(copy, json) && configuration_check(copy, &error));
        json_decref(copy);
        free(sent);
        json_decref(json);
        accepted++;
    }
    assert_in_range(accepted, 10, 500);
}

SUITE(config, cmocka_unit_test(files_are_read_as_people_save_them),
      cmocka_unit_test(a_threshold_is_fixed_unless_the_file_says_adaptive),
      cmocka_unit_test(the_first_matching_program_decides),
      cmocka_unit_test(a_host_starts_from_the_general_settings_wherever_they_stand),
      cmocka_unit_test(files_that_mean_the_same_are_shown_the_same_and_that_reads_back),
      cmocka_unit_test(a_wrong_file_is_refused_with_line_and_cause),
      cmocka_unit_test(what_is_no_configuration_is_refused_by_name),
      cmocka_unit_test(whatever_is_accepted_can_travel_between_daemons));
