/* Any text is either refused with its line, or gives benchmarks that each have a name of their own
 * and something to measure. */
#include "cli/suite_file.h"
#include "suite/benchmark.h"
#include "util/regex.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(PmbSuite) suite = pmb_cli_suite_parse("x.ini", (const char *)data, size, &error);
    g_assert(!suite != !error);
    g_assert(suite ||
             g_regex_match_simple("^x.ini:[1-9][0-9]*: .", error->message, PMB_REGEX_BYTES, 0));
    for (guint i = 0; suite && i < suite->benchmarks->len; i++) {
        const struct pmb_benchmark *benchmark = suite->benchmarks->pdata[i];
        g_assert(pmb_benchmark_parts(benchmark) > 0 && benchmark->job.rules.threshold >= 0);
        g_autofree char *name =
            pmb_benchmark_part_name(benchmark, pmb_benchmark_parts(benchmark) - 1);
        g_assert(pmb_suite_find(suite, name) == benchmark);
    }
    return 0;
}
