/* The reader of Cachegrind's and Callgrind's files. */
#include "source/valgrind/costs.h"
#include "test.h"

static double count_of(const struct pmb_costs *costs, const char *name, enum pmb_sim_event event)
{
    return ((const double *)g_hash_table_lookup(costs->functions, name))[event];
}

TEST(columns_go_by_name_and_a_callee_counts_once)
{
    g_autoptr(PmbCosts) costs = pmb_costs_new();
    g_autofree char *end = NULL, *trigger = NULL;
    assert_true(pmb_costs_add(costs,
                              "cmd: a 'two\nevents: 1\n2 lines'\nevents: Ir I1mr ILmr Dr \n"
                              "fl=a.c\nfn=main.isra.0\n3 10 1 1 4\nsummary: 10 1 1 4\n",
                              &end, NULL));
    assert_true(pmb_costs_add(costs,
                              "\ndesc: Trigger: --dump-before=posix_spawn@@GLIBC_2.15\n"
                              "events: Ir Dr Dw\nsummary: 19 2\nfn=main\n0 10 2\n"
                              "cfn=0x1000\ncalls=1 0\n0 7\nfn=0x1000\n0 7\n\ntotals: 17 2\n",
                              &trigger, NULL));
    assert_null(end);
    assert_string_equal(trigger, "posix_spawn");
    assert_true(costs->totals[PMB_SIM_INSTRUCTIONS] == 27 && costs->totals[PMB_SIM_LOADS] == 6);
    assert_true(count_of(costs, "main", PMB_SIM_INSTRUCTIONS) == 20);
    assert_true(count_of(costs, "???", PMB_SIM_INSTRUCTIONS) == 7);
}

TEST(a_file_that_is_cut_short_anywhere_is_refused)
{
    const char *whole = "events: Ir\nsummary: 25\nfn=a\n0 12\nfn=b\n0 13\ntotals: 25";
    for (size_t length = 0; length <= strlen(whole); length++) {
        g_autoptr(PmbCosts) costs = pmb_costs_new();
        g_autofree char *text = g_strdup_printf("\n%.*s", (int)length, whole), *trigger = NULL;
        gboolean read = pmb_costs_add(costs, text, &trigger, NULL);
        assert_int_equal(read, length == strlen(whole));
    }
}
