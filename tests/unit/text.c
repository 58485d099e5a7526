#include "tests/unit/unit.h"

#include "cli/hostfile.h"
#include "lbd/messages.h"

#include <stdlib.h>

TEST(printable_keeps_letters_and_nothing_else)
{
    char *text = printable("h\xc3\xb4te\t\x1b[0m\xc2\x9b\xff\xe2\x82");
    assert_string_equal(text, "h\xc3\xb4te??[0m?????");
    free(text);
}

TEST(a_host_file_gives_each_host_its_defaults)
{
    struct hostfile hostfile;
    struct error error;
    write_file("hosts", "# title\r\rone\r* ep=/a\n\ttwo\tsp=5\n&later\n* wd=/b\nthree");
    assert_true(hostfile_read("hosts", &hostfile, &error));
    assert_int_equal(hostfile.count, 3);
    assert_string_equal(hostfile.entries[0], "one  ");
    assert_string_equal(hostfile.entries[1], "two  ep=/a \tsp=5");
    assert_string_equal(hostfile.entries[2], "three  wd=/b ");
    hostfile_free(&hostfile);
}

TEST(reports_and_offers_arrive_whole_or_not_at_all)
{
    struct report sent = {{0.5, 2},
                          {UINT32_MAX, 2, 3},
                          {1, 2, true},
                          1,
                          2,
                          3,
                          4,
                          5,
                          true,
                          6,
                          7,
                          {6, 7, 8},
                          8,
                          9,
                          {10, 11, 1},
                          12,
                          {true, 1, 2},
                          {0.1, 0.2},
                          true,
                          {1, 0, 1}};
    struct report report;
    json_t *json = report_to_json(&sent);
    assert_true(report_from_json(&report, json));
    json_t *again = report_to_json(&report);
    assert_true(json_equal(json, again) && report.kind.features == UINT32_MAX && report.arrivals == 12);
    json_array_set_new(json, 0, json_real(0));
    assert_false(report_from_json(&report, json) || report_from_json(&report, NULL));
    json_decref(again);
    json_decref(json);

    struct offer offer = {{1, 2}, {{3, 4}, {5, 6}}, 1, {{7, POLICY_CJD, 8, 9, 9.5, 10, 11, 12}}};
    json = offer_to_json(&offer);
    offer = (struct offer){0};
    assert_true(offer_from_json(&offer, json) && offer.rises[1].age_s == 6 &&
                offer.candidates->calls_per_cpu_s == 11);
    json_array_set_new(json_array_get(json_object_get(json, "candidates"), 0), 1,
                       json_integer(POLICY_STATIC));
    assert_false(offer_from_json(&offer, json));
    json_decref(json);
}

SUITE(text, cmocka_unit_test(printable_keeps_letters_and_nothing_else),
      cmocka_unit_test(a_host_file_gives_each_host_its_defaults),
      cmocka_unit_test(reports_and_offers_arrive_whole_or_not_at_all));
