/* The names of the simulated events. */
#include "select/simulated.h"

#include "select/dictionary.h"

static const struct {
    const char *name, *description;
} events[PMB_SIM_EVENTS] = {
    [PMB_SIM_INSTRUCTIONS] = {"sim.instructions", "Instructions retired"},
    [PMB_SIM_LOADS] = {"sim.loads", "Instructions that read memory"},
    [PMB_SIM_STORES] = {"sim.stores", "Instructions that write memory"},
    [PMB_SIM_BRANCHES] = {"sim.branches", "Jumps, calls and returns, taken or not"},
    [PMB_SIM_L1D_LOAD_MISS] = {"sim.l1d_load_miss", "Loads that miss the L1 data cache"},
    [PMB_SIM_L2_LOAD_MISS] = {"sim.l2_load_miss", "Loads that miss L2"},
    [PMB_SIM_L3_LOAD_MISS] = {"sim.l3_load_miss", "Loads that miss L3"},
    [PMB_SIM_L1D_STORE_MISS] = {"sim.l1d_store_miss", "Stores that miss the L1 data cache"},
    [PMB_SIM_L2_STORE_MISS] = {"sim.l2_store_miss", "Stores that miss L2"},
    [PMB_SIM_L3_STORE_MISS] = {"sim.l3_store_miss", "Stores that miss L3"},
    [PMB_SIM_DTLB_MISS] = {"sim.dtlb_miss", "Loads and stores that miss the data TLB"},
    [PMB_SIM_STLB_MISS] = {"sim.stlb_miss", "Misses of the second-level TLB: page walks"},
    [PMB_SIM_ITLB_MISS] = {"sim.itlb_miss", "Fetches that miss the instruction TLB"},
    [PMB_SIM_L1I_MISS] = {"sim.l1i_miss", "Fetches that miss the L1 instruction cache"},
};

struct pmb_dictionary *pmb_simulated_events(void)
{
    struct pmb_dictionary *dictionary = pmb_dictionary_new();
    for (size_t i = 0; i < PMB_SIM_EVENTS; i++) {
        struct pmb_event event = pmb_event_unencoded();
        event.kind = PMB_EVENT_SIMULATED;
        event.info.name = events[i].name;
        event.info.config = i;
        pmb_dictionary_add(dictionary, &event, events[i].description);
    }
    return dictionary;
}
