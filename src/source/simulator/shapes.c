/* The sizes of the model's caches and TLBs. */
#include "source/simulator/shapes.h"

#include "util/units.h"

#define LINES(bytes) ((bytes) >> PMB_LINE_BITS)
#define PAGE (1 << PMB_PAGE_BITS)
#define EXAMPLE "48K,2M,32M"

enum {
    LEVELS = 3
};

static const struct pmb_shape defaults[PMB_MODEL_PARTS] = {
    [PMB_L1D] = {LINES(32 << 10), 8},
    [PMB_L1I] = {LINES(32 << 10), 8},
    [PMB_L2] = {LINES(1 << 20), 16},
    [PMB_L3] = {LINES(8 << 20), 16},
    [PMB_DTLB] = {64, 4},
    [PMB_ITLB] = {128, 8},
    [PMB_STLB] = {1536, 12},
};

static gboolean host_sizes(const struct pmb_machine_info *host, int64_t *sizes, GError **error)
{
    for (size_t i = 0; i < host->caches.count; i++) {
        const struct pmb_cache_info *cache = &host->caches.items[i];
        if (cache->level >= 1 && cache->level <= LEVELS && !g_str_equal(cache->type, "instruction"))
            sizes[cache->level - 1] = cache->size;
    }
    for (int i = 0; i < LEVELS; i++)
        if (sizes[i] <= 0)
            return pmb_fail(error, PMB_ERROR_INPUT,
                            "this machine reports no L%d; give three sizes, as in " EXAMPLE, i + 1);
    return TRUE;
}

static gboolean typed_sizes(const char *text, int64_t *sizes, GError **error)
{
    /* A space may separate two sizes, or a size from its unit. */
    g_auto(GStrv) items = g_regex_split_simple("\\s*[,;]\\s*|\\s+(?=[0-9])", text, 0, 0);
    if (g_strv_length(items) != LEVELS)
        return pmb_fail(
            error, PMB_ERROR_INPUT,
            "'%s' is neither 'host' nor the three sizes of L1d, L2 and L3, as in " EXAMPLE, text);
    for (int i = 0; i < LEVELS; i++)
        if (!pmb_parse_size(items[i], &sizes[i], error))
            return FALSE;
    return TRUE;
}

static gboolean check_sizes(const int64_t *sizes, GError **error)
{
    static const int64_t limits[LEVELS] = {256 << 10, 1 << 30, 1 << 30};
    for (int i = 0; i < LEVELS; i++) {
        g_autofree char *size = pmb_format_size((double)sizes[i]);
        g_autofree char *limit = pmb_format_size((double)limits[i]);
        if (sizes[i] % PAGE || sizes[i] > limits[i])
            return pmb_fail(error, PMB_ERROR_INPUT,
                            "an L%d of %s cannot be modelled; give a multiple of 4K, up to %s",
                            i + 1, size, limit);
        if (i && sizes[i] <= sizes[i - 1])
            return pmb_fail(
                error, PMB_ERROR_INPUT,
                "an L%d of %s is no larger than L%d; list them innermost first, as in " EXAMPLE,
                i + 1, size, i);
    }
    return TRUE;
}

gboolean pmb_shapes_parse(const char *text, const struct pmb_machine_info *host,
                          struct pmb_shape shapes[PMB_MODEL_PARTS], GError **error)
{
    memcpy(shapes, defaults, sizeof defaults);
    if (!text)
        return TRUE;
    g_autofree char *typed = g_strstrip(g_utf8_make_valid(text, -1));
    int64_t sizes[LEVELS] = {0};
    if (!(g_ascii_strcasecmp(typed, "host") == 0 ? host_sizes(host, sizes, error)
                                                 : typed_sizes(typed, sizes, error)) ||
        !check_sizes(sizes, error))
        return FALSE;
    /* As in x86 cores, each way of L1 is one page. */
    shapes[PMB_L1D] = (struct pmb_shape){(uint32_t)LINES(sizes[0]), (uint32_t)(sizes[0] / PAGE)};
    shapes[PMB_L2].entries = (uint32_t)LINES(sizes[1]);
    shapes[PMB_L3].entries = (uint32_t)LINES(sizes[2]);
    return TRUE;
}

void pmb_shapes_describe(const struct pmb_shape shapes[PMB_MODEL_PARTS], int parts,
                         struct pmb_simulation_info *info)
{
    static const char *const names[PMB_MODEL_PARTS] = {"L1d",  "L1i",  "L2",  "L3",
                                                       "dTLB", "iTLB", "STLB"};
    info->line_size = 1 << PMB_LINE_BITS;
    for (int i = 0; i < parts; i++) {
        int64_t entries = shapes[i].entries;
        const struct pmb_model_info part = {names[i], entries, shapes[i].ways,
                                            i <= PMB_L3 ? entries << PMB_LINE_BITS : PMB_NONE};
        pmb_need_memory(pmb_record_append(&pmb_model_info_record, &info->model, &part));
    }
}
