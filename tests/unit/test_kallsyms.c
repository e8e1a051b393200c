/* Names for addresses in Linux. */
#include "elf/kallsyms.h"
#include "test.h"

static const char listing[] = "0000000000000000 A fixed_percpu_data\n"
                              "ffffffff81000000 T _stext\n"
                              "ffffffff81000000 t startup\n"
                              "ffffffff81000100 W memcpy_weakly\n"
                              "ffffffff81000100 T __memcpy\n"
                              "ffffffff81000100 T memcpy\n"
                              "ffffffff81000200 t copy.isra.0\n"
                              "ffffffff81000210 t $x\n"
                              "ffffffff81004000 T __kernel_text\n"
                              "ffffffff81005000 T _etext\n"
                              "ffffffff81006000 D table\n"
                              "no symbol at all\n"
                              "ffffffffc0002100 t ext4_last\t[ext4]\n"
                              "ffffffffc0000000 t ext4_first\t[ext4]\n"
                              "ffffffffc0010000 t bpf_prog_1_a\t[bpf]\n"
                              "ffffffffc0020000 t bpf_prog_2_b\t[bpf]";

TEST(an_address_gets_its_function_and_a_gap_none)
{
    static const struct {
        uint64_t address;
        const char *name, *library;
    } cases[] = {
        {0, "", ""},
        {0xffffffff80ffffff, "", ""},
        {0xffffffff81000000, "startup", "[kernel]"},
        {0xffffffff810001ff, "memcpy", "[kernel]"},
        {0xffffffff81003fff, "copy", "[kernel]"},
        {0xffffffff81004000, "__kernel_text", "[kernel]"},
        {0xffffffff81005000, "", ""},
        {0xffffffff81006008, "", ""},
        {0xffffffffc00020ff, "ext4_first", "[ext4]"},
        {0xffffffffc0002fff, "ext4_last", "[ext4]"},
        {0xffffffffc0003000, "", ""},
        {0xffffffffc0010040, "bpf_prog_1_a", "[bpf]"},
        {0xffffffffc0018000, "", ""},
        {0xffffffffc0020000, "bpf_prog_2_b", "[bpf]"},
        {UINT64_MAX, "", ""},
    };
    g_autoptr(PmbKallsyms) kallsyms = pmb_kallsyms_parse(listing);
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        const struct pmb_kernel_symbol *symbol = pmb_kallsyms_find(kallsyms, cases[i].address);
        assert_string_equal(symbol ? symbol->name : "", cases[i].name);
        assert_string_equal(symbol ? symbol->library : "", cases[i].library);
    }
}

TEST(hidden_addresses_name_nothing)
{
    g_autoptr(PmbKallsyms) kallsyms =
        pmb_kallsyms_parse("0000000000000000 T one\n0000000000000000 t two\t[ext4]\n");
    assert_int_equal(kallsyms->symbols->len, 0);
    assert_null(pmb_kallsyms_find(kallsyms, 0xffffffff81000000));
}

TEST(the_remedy_names_each_sysctl_that_hides_them)
{
    static const struct {
        int64_t kptr_restrict, paranoid;
        const char *ending;
    } cases[] = {
        {2, 1, "from everyone; run: sudo sysctl kernel.kptr_restrict=0"},
        {1, 2, "CAP_SYSLOG; run: sudo sysctl kernel.kptr_restrict=0 kernel.perf_event_paranoid=1"},
        {0, 2, "CAP_SYSLOG; run: sudo sysctl kernel.perf_event_paranoid=1"},
        {0, 1, "sandbox"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *text =
            pmb_kallsyms_explain_zeros(cases[i].kptr_restrict, cases[i].paranoid);
        assert_true(g_str_has_suffix(text, cases[i].ending));
    }
}
