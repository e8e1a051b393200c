/* The keys of a result file, outside its rows. docs/result.schema.json is the published form. */
#include "result/result.h"

static const struct pmb_field model_fields[] = {
    PMB_FIELD(struct pmb_model_info, name, TEXT, .flags = PMB_REQUIRED),
    PMB_FIELD(struct pmb_model_info, size, INTEGER, .flags = PMB_SPARSE),
    PMB_FIELD(struct pmb_model_info, entries, INTEGER, .flags = PMB_REQUIRED),
    PMB_FIELD(struct pmb_model_info, ways, INTEGER, .flags = PMB_REQUIRED),
    {0},
};
const struct pmb_record pmb_model_info_record = {sizeof(struct pmb_model_info), model_fields};

static const struct pmb_field simulation_fields[] = {
    PMB_FIELD(struct pmb_simulation_info, engine, TEXT, .flags = PMB_REQUIRED),
    PMB_FIELD(struct pmb_simulation_info, version, TEXT),
    PMB_FIELD(struct pmb_simulation_info, kernel, TEXT),
    PMB_FIELD(struct pmb_simulation_info, locale, TEXT, .flags = PMB_SPARSE),
    PMB_FIELD(struct pmb_simulation_info, line_size, INTEGER),
    PMB_FIELD(struct pmb_simulation_info, model, RECORDS, .record = &pmb_model_info_record),
    {0},
};
const struct pmb_record pmb_simulation_info_record = {sizeof(struct pmb_simulation_info),
                                                      simulation_fields};

static const struct pmb_field event_fields[] = {
    PMB_FIELD(struct pmb_event_info, name, TEXT, .flags = PMB_REQUIRED),
    PMB_FIELD(struct pmb_event_info, spec, TEXT, .flags = PMB_SPARSE),
    PMB_FIELD(struct pmb_event_info, type, INTEGER),
    PMB_FIELD(struct pmb_event_info, config, HEX),
    PMB_FIELD(struct pmb_event_info, config1, HEX),
    PMB_FIELD(struct pmb_event_info, config2, HEX, .flags = PMB_SPARSE),
    PMB_FIELD(struct pmb_event_info, pass, INTEGER),
    PMB_FIELD(struct pmb_event_info, overcounts, BOOLEAN, .flags = PMB_SPARSE),
    PMB_FIELD(struct pmb_event_info, approximate, BOOLEAN, .flags = PMB_SPARSE),
    PMB_FIELD(struct pmb_event_info, note, TEXT, .flags = PMB_SPARSE),
    PMB_FIELD(struct pmb_event_info, formula, TEXT, .flags = PMB_SPARSE),
    {0},
};
const struct pmb_record pmb_event_info_record = {sizeof(struct pmb_event_info), event_fields};

static const struct pmb_field pass_fields[] = {
    PMB_FIELD(struct pmb_pass_info, read_path, TEXT, .flags = PMB_REQUIRED),
    {0},
};
const struct pmb_record pmb_pass_info_record = {sizeof(struct pmb_pass_info), pass_fields};

static const struct pmb_field state_fields[] = {
    PMB_FIELD(struct pmb_state, benchmark, TEXT, .flags = PMB_REQUIRED),
    PMB_FIELD(struct pmb_state, params, OBJECT),
    PMB_FIELD(struct pmb_state, variant, TEXT, .flags = PMB_REQUIRED),
    PMB_FIELD(struct pmb_state, huge_share, NUMBER),
    PMB_FIELD(struct pmb_state, zero_page_share, NUMBER),
    PMB_FIELD(struct pmb_state, zero_page_share_after, NUMBER),
    PMB_FIELD(struct pmb_state, touched_share, NUMBER, .flags = PMB_SPARSE),
    PMB_FIELD(struct pmb_state, footprint, NUMBER, .flags = PMB_SPARSE),
    PMB_FIELD(struct pmb_state, executes, BOOLEAN, .flags = PMB_SPARSE),
    PMB_FIELD(struct pmb_state, builtin, TEXT, .flags = PMB_SPARSE),
    PMB_FIELD(struct pmb_state, isa, TEXT, .flags = PMB_SPARSE),
    PMB_FIELD(struct pmb_state, digest, TEXT, .flags = PMB_SPARSE),
    PMB_FIELD(struct pmb_state, raced, BOOLEAN, .flags = PMB_SPARSE),
    PMB_FIELD(struct pmb_state, samples, INTEGER),
    PMB_FIELD(struct pmb_state, disturbed, INTEGER),
    {0},
};
const struct pmb_record pmb_state_record = {sizeof(struct pmb_state), state_fields};

static const struct pmb_field result_fields[] = {
    PMB_HEADER_FIELDS(PMB_REQUIRED),
    PMB_FIELD(struct pmb_result, simulation, RECORD, .flags = PMB_SPARSE,
              .record = &pmb_simulation_info_record),
    PMB_FIELD(struct pmb_result, input, TEXT, .flags = PMB_SPARSE),
    PMB_FIELD(struct pmb_result, passes, RECORDS, .record = &pmb_pass_info_record),
    PMB_FIELD(struct pmb_result, events, RECORDS, .record = &pmb_event_info_record),
    PMB_FIELD(struct pmb_result, states, RECORDS, .record = &pmb_state_record),
    PMB_FIELD(struct pmb_result, profiles, RECORDS, .flags = PMB_SPARSE,
              .record = &pmb_phase_profile_record),
    PMB_FIELD(struct pmb_result, rows, RECORDS, .flags = PMB_REQUIRED, .record = &pmb_row_record),
    {0},
};
const struct pmb_record pmb_result_record = {sizeof(struct pmb_result), result_fields};
