/* The events that the simulator counts. */
#pragma once

enum pmb_sim_event {
    PMB_SIM_INSTRUCTIONS,
    PMB_SIM_LOADS,
    PMB_SIM_STORES,
    PMB_SIM_BRANCHES,
    PMB_SIM_L1D_LOAD_MISS,
    PMB_SIM_L2_LOAD_MISS,
    PMB_SIM_L3_LOAD_MISS,
    PMB_SIM_L1D_STORE_MISS,
    PMB_SIM_L2_STORE_MISS,
    PMB_SIM_L3_STORE_MISS,
    PMB_SIM_DTLB_MISS,
    PMB_SIM_STLB_MISS,
    PMB_SIM_ITLB_MISS,
    PMB_SIM_L1I_MISS,
    PMB_SIM_EVENTS,
    PMB_SIM_RETIRED = PMB_SIM_BRANCHES + 1, /* those below this do not depend on the cache model */
};

struct pmb_dictionary;
/* Their definitions, each with its enum pmb_sim_event as its config. */
struct pmb_dictionary *pmb_simulated_events(void);
