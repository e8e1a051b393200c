/* The keys of a result's profiles. */
#include "result/profile.h"

static const struct pmb_field function_fields[] = {
    PMB_FIELD(struct pmb_profile_function, name, TEXT, .flags = PMB_REQUIRED),
    PMB_FIELD(struct pmb_profile_function, library, TEXT),
    PMB_FIELD(struct pmb_profile_function, mode, ENUM, .flags = PMB_REQUIRED,
              .names = pmb_mode_names),
    PMB_FIELD(struct pmb_profile_function, samples, INTEGER, .flags = PMB_REQUIRED),
    PMB_FIELD(struct pmb_profile_function, share, NUMBER, .flags = PMB_REQUIRED),
    PMB_FIELD(struct pmb_profile_function, estimated, BOOLEAN, .flags = PMB_SPARSE),
    PMB_FIELD(struct pmb_profile_function, ends_irq_off, BOOLEAN, .flags = PMB_SPARSE),
    PMB_FIELD(struct pmb_profile_function, clears_pages, BOOLEAN, .flags = PMB_SPARSE),
    {0},
};
const struct pmb_record pmb_profile_function_record = {sizeof(struct pmb_profile_function),
                                                       function_fields};

static const struct pmb_field profile_fields[] = {
    PMB_FIELD(struct pmb_phase_profile, key, RECORD, .flags = PMB_INLINE,
              .record = &pmb_key_record),
    PMB_FIELD(struct pmb_phase_profile, source, TEXT, .flags = PMB_REQUIRED),
    PMB_FIELD(struct pmb_phase_profile, period, INTEGER, .flags = PMB_REQUIRED),
    PMB_FIELD(struct pmb_phase_profile, runs, INTEGER, .flags = PMB_REQUIRED),
    PMB_FIELD(struct pmb_phase_profile, samples, INTEGER, .flags = PMB_REQUIRED),
    PMB_FIELD(struct pmb_phase_profile, kernel_share, NUMBER),
    PMB_FIELD(struct pmb_phase_profile, functions, RECORDS, .record = &pmb_profile_function_record),
    PMB_FIELD(struct pmb_phase_profile, reason, RECORD, .record = &pmb_reason_record),
    {0},
};
const struct pmb_record pmb_phase_profile_record = {sizeof(struct pmb_phase_profile),
                                                    profile_fields};
