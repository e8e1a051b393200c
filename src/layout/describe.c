/* Builds the layout document, starting with its binaries and sections. */
#include "layout/describe.h"

#include "layout/function_diff.h"
#include "stats/interval.h"

#define PAGE 4096
#define HUGE_PAGE (2 << 20)

/* The samples in each block of `size` bytes, over all modules but the kernel. */
static GArray *block_samples(const struct pmb_profiles *profiles, int side, uint64_t size)
{
    GArray *counts = g_array_new(FALSE, FALSE, sizeof(gsize));
    for (guint i = 0; i < profiles->modules->len; i++) {
        if (g_strcmp0(PMB_MODULE(profiles, i)->name, PMB_KERNEL_FILE) == 0)
            continue;
        g_autoptr(GHashTable) places = g_hash_table_new(NULL, NULL); /* 1 + an index in `counts` */
        GHashTableIter iterator;
        void *address = NULL;
        void *samples = NULL;
        g_hash_table_iter_init(&iterator, PMB_MODULE(profiles, i)->sides[side].addresses);
        while (g_hash_table_iter_next(&iterator, &address, &samples)) {
            void *block = GSIZE_TO_POINTER(GPOINTER_TO_SIZE(address) / size);
            guint place = GPOINTER_TO_UINT(g_hash_table_lookup(places, block));
            if (place == 0) {
                g_array_append_val(counts, (gsize){0});
                place = counts->len;
                g_hash_table_insert(places, block, GUINT_TO_POINTER(place));
            }
            g_array_index(counts, gsize, place - 1) += GPOINTER_TO_SIZE(samples);
        }
    }
    return counts;
}

static int most_first(const void *left, const void *right)
{
    gsize a = *(const gsize *)left;
    gsize b = *(const gsize *)right;
    return (a < b) - (a > b);
}

static int64_t blocks_holding(const struct pmb_profiles *profiles, int side, uint64_t size,
                              double share)
{
    g_autoptr(GArray) counts = block_samples(profiles, side, size);
    g_array_sort(counts, most_first);
    double wanted = 0;
    for (guint i = 0; i < counts->len; i++)
        wanted += (double)g_array_index(counts, gsize, i);
    wanted *= share;
    guint count = 0;
    for (; wanted > 0 && count < counts->len; count++)
        wanted -= (double)g_array_index(counts, gsize, count);
    return count;
}

static void describe_run(const struct pmb_profiles *profiles, int side,
                         struct pmb_layout_binary *out)
{
    static const double shares[] = {0.9, 0.99, 1};
    pmb_describe_cost(profiles, side, &profiles->totals[side], &out->extent.cost);
    out->sample_count = (int64_t)profiles->totals[side].total;
    out->lost_samples = (int64_t)profiles->lost[side];
    for (size_t i = 0; i < G_N_ELEMENTS(shares); i++) {
        struct pmb_layout_span span = {shares[i],
                                       blocks_holding(profiles, side, PMB_CODE_LINE, shares[i]),
                                       blocks_holding(profiles, side, PAGE, shares[i]),
                                       blocks_holding(profiles, side, HUGE_PAGE, shares[i])};
        pmb_need_memory(pmb_record_append(&pmb_layout_span_record, &out->hot_code, &span));
    }
}

static void describe_binaries(const struct pmb_profiles *profiles, struct pmb_layout *layout)
{
    for (int side = profiles->first_side; side < 2; side++) {
        const struct pmb_binary *binary = PMB_MODULE(profiles, 0)->sides[side].binary;
        struct pmb_layout_binary *out =
            pmb_describe_append(&pmb_layout_binary_record, &layout->binaries);
        pmb_describe_text(&out->path, binary->path);
        pmb_describe_text(&out->arch, pmb_image_architecture(binary->image));
        pmb_describe_text(&out->kind, pmb_image_kind(binary->image));
        out->stripped = binary->stripped;
        out->dwarf = binary->has_dwarf;
        out->extent.functions = binary->functions->len;
        out->extent.size = 0;
        for (guint i = 0; i < binary->image->sections->len; i++) {
            const struct pmb_section *section = PMB_SECTION(binary->image, i);
            out->extent.size += section->code && section->bytes ? (int64_t)section->size : 0;
        }
        if (profiles->rounds > 0)
            describe_run(profiles, side, out);
    }
    if (profiles->first_side == PMB_OLD)
        layout->change = pmb_describe_change(&layout->binaries.items[PMB_OLD].extent.cost,
                                             &layout->binaries.items[PMB_NEW].extent.cost,
                                             profiles->sampler.period, PMB_ALPHA);
}

/* One module's sections, as they are added to a layout. */
struct section_list {
    struct pmb_layout *layout;
    const struct pmb_module *module;
    GHashTable *places; /* 1 + an index in the layout's sections, by name */
};

static struct pmb_layout_extent *extent_of(struct section_list *list, int side, const char *name)
{
    gsize place = GPOINTER_TO_SIZE(g_hash_table_lookup(list->places, name));
    if (place == 0) {
        struct pmb_layout_section *section =
            pmb_describe_append(&pmb_layout_section_record, &list->layout->sections);
        pmb_describe_text(&section->name, *name ? name : PMB_UNNAMED);
        pmb_describe_text(&section->library, list->module->name);
        place = list->layout->sections.count;
        g_hash_table_insert(list->places, (char *)name, GSIZE_TO_POINTER(place));
    }
    struct pmb_layout_section *section = &list->layout->sections.items[place - 1];
    return side == PMB_OLD ? &section->old : &section->extent;
}

/* Of a library, only the sections that were sampled are listed. */
static bool is_listed(const struct pmb_module *module, const char *name)
{
    return !module->name || g_hash_table_contains(module->sides[PMB_OLD].sections, name) ||
           g_hash_table_contains(module->sides[PMB_NEW].sections, name);
}

static void add_sizes(struct section_list *list, int side, const struct pmb_binary *binary)
{
    for (guint i = 0; i < binary->image->sections->len; i++) {
        const struct pmb_section *section = PMB_SECTION(binary->image, i);
        const char *name = section->linked_name;
        if (!section->code || !section->bytes || !is_listed(list->module, name))
            continue;
        struct pmb_layout_extent *extent = extent_of(list, side, name);
        extent->size = MAX(extent->size, 0) + (int64_t)section->size;
        extent->functions = 0;
    }
    for (guint i = 0; i < binary->parts->len; i++) {
        const struct pmb_part *part = &g_array_index(binary->parts, struct pmb_part, i);
        if (!part->alias && g_hash_table_contains(list->places, part->section))
            extent_of(list, side, part->section)->functions++;
    }
}

static void add_costs(const struct pmb_profiles *profiles, struct section_list *list, int side)
{
    GHashTableIter iterator;
    void *name = NULL;
    g_hash_table_iter_init(&iterator, list->places);
    while (g_hash_table_iter_next(&iterator, &name, NULL))
        pmb_describe_cost(profiles, side,
                          g_hash_table_lookup(list->module->sides[side].sections, name),
                          &extent_of(list, side, name)->cost);
}

static void describe_sections(const struct pmb_profiles *profiles, struct pmb_layout *layout)
{
    for (guint i = 0; i < profiles->modules->len; i++) {
        g_autoptr(GHashTable) places = g_hash_table_new(g_str_hash, g_str_equal);
        struct section_list list = {layout, PMB_MODULE(profiles, i), places};
        for (int side = PMB_NEW; side >= (int)profiles->first_side; side--) {
            if (list.module->sides[side].binary)
                add_sizes(&list, side, list.module->sides[side].binary);
            if (g_hash_table_contains(list.module->sides[side].sections, ""))
                extent_of(&list, side, "");
        }
        for (int side = profiles->first_side; side < 2; side++)
            add_costs(profiles, &list, side);
    }
    for (size_t i = 0; profiles->first_side == PMB_OLD && i < layout->sections.count; i++) {
        struct pmb_layout_section *section = &layout->sections.items[i];
        section->change = pmb_describe_change(&section->old.cost, &section->extent.cost,
                                              profiles->sampler.period, PMB_ALPHA);
    }
}

static void describe_sampling(const struct pmb_profiles *profiles,
                              struct pmb_layout_sampling *sampling)
{
    const struct pmb_event *event = profiles->sampler.counter.event;
    pmb_describe_text(&sampling->event, event->info.name);
    pmb_describe_text(&sampling->unit, event->unit ? event->unit : "events");
    pmb_describe_text(&sampling->mode, pmb_mode_names[profiles->sampler.counter.mode]);
    sampling->period = (int64_t)profiles->sampler.period;
    sampling->rounds = profiles->rounds;
    sampling->seed = profiles->first_side == PMB_OLD ? profiles->seed : PMB_NONE;
}

struct pmb_layout *pmb_layout_describe(const struct pmb_profiles *profiles)
{
    struct pmb_layout *layout = pmb_document_new(&pmb_layout_type);
    pmb_need_memory(layout);
    if (profiles->rounds > 0)
        describe_sampling(profiles, &layout->sampling);
    describe_binaries(profiles, layout);
    describe_sections(profiles, layout);
    pmb_describe_functions(profiles, layout);
    pmb_describe_kernel(profiles, layout);
    pmb_layout_demangle(layout);
    pmb_describe_notes(profiles, layout);
    pmb_describe_findings(layout);
    return layout;
}
