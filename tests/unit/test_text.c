/* Numbers, names and listings as people read them. */
#include "report/render/listing.h"
#include "report/rows/text.h"
#include "test.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define assert_text(made, expected)                                                                \
    do {                                                                                           \
        g_autofree char *actual = (made);                                                          \
        assert_string_equal(actual, expected);                                                     \
    } while (0)

TEST(numbers_keep_their_significant_digits)
{
    static const struct {
        double value;
        const char *text;
    } cases[] = {
        {0, "0"},
        {-0.0, "0"},
        {4, "4"},
        {4.0000038, "4.00"},
        {1.0 / 64, "0.0156"},
        {9.996, "10.0"},
        {99.96, "100"},
        {0.99996, "1.00"},
        {0.0012, "0.0012"},
        {0.00031, "0.00031"},
        {3.06e-5, "3.1e-5"},
        {-2e-7, "-2.0e-7"},
        {16384, "16,384"},
        {-123456.7, "-123,457"},
        {2e15, "2.0e15"},
        {NAN, "n/a"},
    };
    (void)state;
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        assert_text(pmb_format_number(cases[i].value), cases[i].text);
}

TEST(any_number_reads_back_within_five_percent)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int i = 0; i < 20000; i++) {
        double value = pow(-1, i) * pow(10, g_rand_double_range(random, -20, 20));
        g_autofree char *shown = pmb_format_number(value);
        g_autoptr(GString) text = g_string_new(shown);
        g_string_replace(text, ",", "", 0);
        assert_true(fabs(strtod(text->str, NULL) / value - 1) <= 0.05);
    }
}

TEST(quantities_and_changes)
{
    assert_text(pmb_format_quantity(52345678, "ns"), "52.3 ms");
    assert_text(pmb_format_quantity(999.7, "ns"), "1.00 us");
    assert_text(pmb_format_quantity(7.2e12, "ns"), "7,200 s");
    assert_text(pmb_format_quantity(13107200, "bytes"), "12.5 MiB");
    assert_text(pmb_format_quantity(41.23, "GB/s"), "41.2 GB/s");
    assert_text(pmb_format_quantity(1500, "events"), "1,500");
    assert_text(pmb_format_change(0.0102), "+1.02%");
    assert_text(pmb_format_change(-0.375), "-37.5%");
    assert_text(pmb_format_change(0.00002), "+0.0020%");
    assert_text(pmb_format_change(63), "+6,300%");
    assert_text(pmb_format_change(0), "0%");
}

TEST(controls_are_spelt_out)
{
    assert_text(pmb_text_clean("a\nb\t\033[0m\x7f\xc2\x9b"), "a\\nb\\t\\x1b[0m\\x7f\\x9b");
    assert_text(pmb_text_clean("größe\xff\xe2\x80\xa8"), "größe\xef\xbf\xbd\\u2028");
    assert_int_equal(pmb_text_width("größe 缓存 e\xcc\x81"), 12);
}

static char *wrapped(const char *text, int width)
{
    g_auto(GStrv) lines = pmb_text_wrap(text, width);
    return g_strjoinv("|", lines);
}

TEST(wrapping_prefers_spaces_and_then_punctuation)
{
    assert_text(wrapped("one two.three four", 13), "one two.three|four");
    assert_text(wrapped("L2_RQSTS.ALL_RFO", 12), "L2_RQSTS.|ALL_RFO");
    assert_text(wrapped("abcdefg", 3), "abc|def|g");
    assert_text(wrapped("缓存缓", 1), "缓|存|缓");
    assert_text(wrapped("", 5), "");
}

TEST(a_listing_aligns_and_wraps)
{
    g_autoptr(PmbView) listing = pmb_listing_new("name", ">size", "about", NULL);
    pmb_listing_add(listing, "缓存", "1", "words enough to need a second line here");
    pmb_listing_add(listing, "a\nb", "12345", NULL);
    char *text = NULL;
    size_t length;
    FILE *stream = open_memstream(&text, &length);
    pmb_table_format.write_view(listing, stream, &(struct pmb_report_options){.width = 40});
    assert_int_equal(fclose(stream), 0);
    assert_text(text, "name   size  about\n"
                      "缓存      1  words enough to need a\n"
                      "             second line here\n"
                      "a\\nb  12345\n");
}
