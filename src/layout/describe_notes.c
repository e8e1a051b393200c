/* Writes a layout's notes: what is missing or unreliable, and the remedy. */
#include "layout/describe.h"

#define FEW_SAMPLES 200
#define LEAST_COVERAGE 0.9
#define SAMPLES_PER_LINE 5 /* with fewer, many lines that ran have no sample */

#define NOTE(code, ...) pmb_say(&layout->header.notes, code, NULL, __VA_ARGS__)

static bool has_merged_cold_parts(const struct pmb_binary *binary)
{
    for (guint i = 0; i < binary->parts->len; i++) {
        const struct pmb_part *part = &g_array_index(binary->parts, struct pmb_part, i);
        if (part->cold && strcmp(part->section, ".text") == 0)
            return true;
    }
    return false;
}

static bool has_code(const struct pmb_image *image)
{
    for (guint i = 0; i < image->sections->len; i++)
        if (PMB_SECTION(image, i)->code && PMB_SECTION(image, i)->bytes)
            return true;
    return false;
}

static void note_binary(const struct pmb_binary *binary, bool alone, struct pmb_layout *layout)
{
    if (!has_code(binary->image))
        NOTE("no-code",
             "%s holds no machine code; if it is a debug file or an object for link-time "
             "optimization, name the linked program",
             binary->path);
    if (binary->debug_problem && !binary->stripped)
        NOTE("debug-info", "%s: %s", binary->path, binary->debug_problem);
    if (binary->stripped)
        NOTE("stripped", "%s is stripped, so %s%s; %s", binary->path,
             binary->functions->len ? "only the functions that it exports have names"
                                    : "its functions have no names",
             pmb_elf_section_named(binary->image->elf, ".gnu_debugdata")
                 ? " (pmubench does not read its MiniDebugInfo, .gnu_debugdata)"
                 : "",
             binary->debug_problem
                 ? binary->debug_problem
                 : "use the file from before strip, or install its debug symbols");
    if (alone && binary->image->type != ET_REL && has_merged_cold_parts(binary))
        NOTE("merged-sections",
             "the linker merged the cold code of %s into .text; to see each section, link with "
             "-fuse-ld=lld -Wl,-z,keep-text-section-prefix",
             binary->path);
}

static bool was_built_without_g(const struct pmb_binary *binary)
{
    return !binary->has_dwarf && !binary->debug_problem;
}

static void note_ambiguity(const struct pmb_module_side *sides, struct pmb_layout *layout)
{
    if (layout->binaries.items[0].stripped != layout->binaries.items[1].stripped)
        return;
    size_t count = 0;
    for (size_t i = 0; i < layout->functions.count; i++) {
        const struct pmb_layout_function *function = &layout->functions.items[i];
        count += function->status == PMB_STATUS_AMBIGUOUS && !function->library &&
                 !pmb_layout_is_rust(function) &&
                 !function->place.address != !function->old.address;
    }
    if (count > 0 &&
        (was_built_without_g(sides[PMB_OLD].binary) || was_built_without_g(sides[PMB_NEW].binary)))
        NOTE("no-dwarf",
             "%zu functions cannot be told from others of their name; build with -g, which records "
             "the folder of each source",
             count);
}

static void note_samples(const struct pmb_layout_binary *binary, struct pmb_layout *layout)
{
    if (binary->lost_samples > 0)
        NOTE("lost-samples",
             "%" G_GINT64_FORMAT " samples of %s were lost and %" G_GINT64_FORMAT
             " kept, so its costs are too low; give a longer --period",
             binary->lost_samples, binary->path, binary->sample_count);
    if (binary->sample_count < FEW_SAMPLES && layout->sampling.period > 1)
        NOTE("few-samples",
             "%s gave only %" G_GINT64_FORMAT
             " samples; give it more work, more --rounds or a shorter --period",
             binary->path, binary->sample_count);
    else if (binary->sample_count < SAMPLES_PER_LINE * binary->hot_code.items[0].lines &&
             layout->sampling.period > 1)
        NOTE("sparse-samples",
             "%s has under %d samples for each hot cache line, so its hot code spans more lines "
             "than were seen; give it more --rounds or a shorter --period",
             binary->path, SAMPLES_PER_LINE);
}

/* A virtual PMU may drop overflows silently, and a thread's last events draw no sample. A
 * clock's count says nothing, as it takes in modes that were not sampled. */
static void note_shortfall(const struct pmb_profiles *profiles, int side, struct pmb_layout *layout)
{
    double period = (double)profiles->sampler.period;
    double sampled = (profiles->totals[side].total + (double)profiles->lost[side]) * period;
    double counted = (double)profiles->counted[side];
    if (profiles->sampler.counter.event->kind == PMB_EVENT_HARDWARE &&
        sampled < LEAST_COVERAGE * counted && counted - sampled > period * profiles->rounds)
        NOTE("undersampled",
             "the samples of %s stand for only %.0f%% of the %s that were counted, so its costs "
             "are too low; try another --period or event",
             PMB_MODULE(profiles, 0)->sides[side].path, 100 * sampled / counted,
             layout->sampling.event);
}

static void note_sampling(const struct pmb_profiles *profiles, struct pmb_layout *layout)
{
    for (size_t i = 0; i < layout->binaries.count; i++)
        note_samples(&layout->binaries.items[i], layout);
    for (int side = profiles->first_side; side < 2; side++)
        note_shortfall(profiles, side, layout);
    if (profiles->throttled)
        NOTE("throttled", "Linux paused the sampling at times, as it passed "
                          "kernel.perf_event_max_sample_rate, so costs are too low; give a longer "
                          "--period");
    const struct pmb_counter *counter = &profiles->sampler.counter;
    if (counter->mode == PMB_MODE_USER &&
        (counter->event->modes[PMB_MODE_KERNEL] || counter->event->modes[PMB_MODE_ALL]))
        NOTE("user-only", "only user mode was sampled; for the kernel's share, run 'sudo sysctl "
                          "kernel.perf_event_paranoid=1'");
    if (profiles->first_side == PMB_OLD && profiles->rounds == 1)
        NOTE("one-round", "one round gives no intervals; give more --rounds");
}

void pmb_describe_notes(const struct pmb_profiles *profiles, struct pmb_layout *layout)
{
    for (int side = profiles->first_side; side < 2; side++)
        note_binary(PMB_MODULE(profiles, 0)->sides[side].binary, profiles->first_side == PMB_NEW,
                    layout);
    if (profiles->first_side == PMB_OLD)
        note_ambiguity(PMB_MODULE(profiles, 0)->sides, layout);
    if (profiles->rounds > 0)
        note_sampling(profiles, layout);
}
