/* The fields of a layout file. */
#include "result/layout.h"

const char *const pmb_status_names[] = {"none",  "same",    "moved",     "changed",
                                        "added", "removed", "ambiguous", NULL};

#define FIELD(...) PMB_FIELD(struct pmb_layout_part, __VA_ARGS__)
static const struct pmb_field part_fields[] = {
    FIELD(symbol, TEXT, .flags = PMB_REQUIRED),
    FIELD(section, TEXT),
    FIELD(address, TEXT),
    FIELD(size, INTEGER),
    {0},
};
const struct pmb_record pmb_layout_part_record = {sizeof(struct pmb_layout_part), part_fields};
#undef FIELD

#define FIELD(...) PMB_FIELD(struct pmb_layout_cost, __VA_ARGS__)
static const struct pmb_field cost_fields[] = {
    FIELD(cost, NUMBER, .flags = PMB_SPARSE),
    FIELD(share, NUMBER, .flags = PMB_SPARSE),
    FIELD(cold_share, NUMBER, .flags = PMB_SPARSE),
    FIELD(samples, NUMBERS, .flags = PMB_SPARSE),
    {0},
};
static const struct pmb_record cost_record = {sizeof(struct pmb_layout_cost), cost_fields};
#undef FIELD

#define FIELD(...) PMB_FIELD(struct pmb_layout_change, __VA_ARGS__)
static const struct pmb_field change_fields[] = {
    FIELD(cost, NUMBER),
    FIELD(low, NUMBER),
    FIELD(high, NUMBER),
    {0},
};
static const struct pmb_record change_record = {sizeof(struct pmb_layout_change), change_fields};
#undef FIELD

#define FIELD(...) PMB_FIELD(struct pmb_layout_place, __VA_ARGS__)
static const struct pmb_field place_fields[] = {
    FIELD(section, TEXT),
    FIELD(address, TEXT),
    FIELD(size, INTEGER),
    FIELD(cold_size, INTEGER, .flags = PMB_SPARSE),
    FIELD(alias_of, TEXT, .flags = PMB_SPARSE),
    FIELD(parts, RECORDS, .flags = PMB_SPARSE, .record = &pmb_layout_part_record),
    FIELD(cost, RECORD, .flags = PMB_INLINE, .record = &cost_record),
    {0},
};
static const struct pmb_record place_record = {sizeof(struct pmb_layout_place), place_fields};
#undef FIELD

#define FIELD(...) PMB_FIELD(struct pmb_layout_loop, __VA_ARGS__)
static const struct pmb_field loop_fields[] = {
    FIELD(address, TEXT, .flags = PMB_REQUIRED),
    FIELD(size, INTEGER, .flags = PMB_REQUIRED),
    FIELD(lines, INTEGER, .flags = PMB_REQUIRED),
    FIELD(old_address, TEXT, .flags = PMB_REQUIRED),
    FIELD(old_size, INTEGER, .flags = PMB_REQUIRED),
    FIELD(old_lines, INTEGER, .flags = PMB_REQUIRED),
    {0},
};
const struct pmb_record pmb_layout_loop_record = {sizeof(struct pmb_layout_loop), loop_fields};
#undef FIELD

#define FIELD(...) PMB_FIELD(struct pmb_layout_judged, __VA_ARGS__)
static const struct pmb_field judged_fields[] = {
    FIELD(as, TEXT),
    FIELD(leader, INTEGER, .flags = PMB_SPARSE),
    FIELD(cost, RECORD, .flags = PMB_INLINE, .record = &cost_record),
    FIELD(old, RECORD, .flags = PMB_SPARSE, .record = &cost_record),
    FIELD(change, RECORD, .flags = PMB_SPARSE, .record = &change_record),
    FIELD(excess, RECORD, .flags = PMB_SPARSE, .record = &change_record),
    {0},
};
static const struct pmb_record judged_record = {sizeof(struct pmb_layout_judged), judged_fields};
#undef FIELD

#define FIELD(...) PMB_FIELD(struct pmb_layout_function, __VA_ARGS__)
static const struct pmb_field function_fields[] = {
    FIELD(name, TEXT, .flags = PMB_REQUIRED),
    FIELD(demangled, TEXT, .flags = PMB_SPARSE),
    FIELD(source, TEXT),
    FIELD(library, TEXT, .flags = PMB_SPARSE),
    FIELD(status, ENUM, .flags = PMB_SPARSE, .names = pmb_status_names),
    FIELD(detail, TEXT, .flags = PMB_SPARSE),
    FIELD(matched_by, TEXT, .flags = PMB_SPARSE),
    FIELD(place, RECORD, .flags = PMB_INLINE, .record = &place_record),
    FIELD(old_name, TEXT, .flags = PMB_SPARSE),
    FIELD(old_source, TEXT, .flags = PMB_SPARSE),
    FIELD(old, RECORD, .flags = PMB_SPARSE, .record = &place_record),
    FIELD(change, RECORD, .flags = PMB_SPARSE, .record = &change_record),
    FIELD(judged, RECORD, .flags = PMB_SPARSE, .record = &judged_record),
    FIELD(loops, RECORDS, .flags = PMB_SPARSE, .record = &pmb_layout_loop_record),
    {0},
};
const struct pmb_record pmb_layout_function_record = {sizeof(struct pmb_layout_function),
                                                      function_fields};
#undef FIELD

#define FIELD(...) PMB_FIELD(struct pmb_layout_extent, __VA_ARGS__)
static const struct pmb_field extent_fields[] = {
    FIELD(size, INTEGER),
    FIELD(functions, INTEGER),
    FIELD(cost, RECORD, .flags = PMB_INLINE, .record = &cost_record),
    {0},
};
static const struct pmb_record extent_record = {sizeof(struct pmb_layout_extent), extent_fields};
#undef FIELD

#define FIELD(...) PMB_FIELD(struct pmb_layout_section, __VA_ARGS__)
static const struct pmb_field section_fields[] = {
    FIELD(name, TEXT, .flags = PMB_REQUIRED),
    FIELD(library, TEXT, .flags = PMB_SPARSE),
    FIELD(extent, RECORD, .flags = PMB_INLINE, .record = &extent_record),
    FIELD(old, RECORD, .flags = PMB_SPARSE, .record = &extent_record),
    FIELD(change, RECORD, .flags = PMB_SPARSE, .record = &change_record),
    {0},
};
const struct pmb_record pmb_layout_section_record = {sizeof(struct pmb_layout_section),
                                                     section_fields};
#undef FIELD

#define FIELD(...) PMB_FIELD(struct pmb_layout_span, __VA_ARGS__)
static const struct pmb_field span_fields[] = {
    FIELD(share, NUMBER, .flags = PMB_REQUIRED),
    FIELD(lines, INTEGER, .flags = PMB_REQUIRED),
    FIELD(pages, INTEGER, .flags = PMB_REQUIRED),
    FIELD(huge_pages, INTEGER, .flags = PMB_REQUIRED),
    {0},
};
const struct pmb_record pmb_layout_span_record = {sizeof(struct pmb_layout_span), span_fields};
#undef FIELD

#define FIELD(...) PMB_FIELD(struct pmb_layout_binary, __VA_ARGS__)
static const struct pmb_field binary_fields[] = {
    FIELD(path, TEXT, .flags = PMB_REQUIRED),
    FIELD(arch, TEXT),
    FIELD(kind, TEXT),
    FIELD(stripped, BOOLEAN),
    FIELD(dwarf, BOOLEAN),
    FIELD(extent, RECORD, .flags = PMB_INLINE, .record = &extent_record),
    FIELD(sample_count, INTEGER, .flags = PMB_SPARSE),
    FIELD(lost_samples, INTEGER, .flags = PMB_SPARSE),
    FIELD(hot_code, RECORDS, .flags = PMB_SPARSE, .record = &pmb_layout_span_record),
    {0},
};
const struct pmb_record pmb_layout_binary_record = {sizeof(struct pmb_layout_binary),
                                                    binary_fields};
#undef FIELD

#define FIELD(...) PMB_FIELD(struct pmb_layout_sampling, __VA_ARGS__)
static const struct pmb_field sampling_fields[] = {
    FIELD(event, TEXT),
    FIELD(unit, TEXT),
    FIELD(mode, TEXT),
    FIELD(period, INTEGER),
    FIELD(rounds, INTEGER),
    FIELD(seed, INTEGER),
    {0},
};
static const struct pmb_record sampling_record = {sizeof(struct pmb_layout_sampling),
                                                  sampling_fields};
#undef FIELD

#define FIELD(...) PMB_FIELD(struct pmb_layout, __VA_ARGS__)
static const struct pmb_field layout_fields[] = {
    PMB_HEADER_FIELDS(PMB_SPARSE),
    FIELD(sampling, RECORD, .flags = PMB_SPARSE, .record = &sampling_record),
    FIELD(binaries, RECORDS, .flags = PMB_REQUIRED, .record = &pmb_layout_binary_record),
    FIELD(change, RECORD, .flags = PMB_SPARSE, .record = &change_record),
    FIELD(sections, RECORDS, .flags = PMB_REQUIRED, .record = &pmb_layout_section_record),
    FIELD(functions, RECORDS, .flags = PMB_REQUIRED, .record = &pmb_layout_function_record),
    {0},
};
static const struct pmb_record layout_record = {sizeof(struct pmb_layout), layout_fields};
#undef FIELD

static bool check_binaries(void *document, struct pmb_error *error)
{
    size_t count = ((const struct pmb_layout *)document)->binaries.count;
    return count == 1 || count == 2 ||
           pmb_error_set(error, PMB_ERROR_INPUT, "binaries: should list one binary or two");
}

const struct pmb_document_type pmb_layout_type = {"layout", "pmubench-layout", 1, &layout_record,
                                                  check_binaries};
