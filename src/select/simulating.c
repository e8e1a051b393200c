/* The default gate of a comparison that simulates. */
#include "select/simulating.h"

#include "select/simulated.h"

gboolean pmb_events_single_out(const pmb_events *events, const struct pmb_event *event)
{
    size_t named = 0;
    for (size_t i = 0; i < events->count; i++)
        named += events->items[i].named && events->items[i].kind == PMB_EVENT_SIMULATED;
    return event->named && (event->kind != PMB_EVENT_SIMULATED || named < PMB_SIM_EVENTS);
}

GStrv pmb_simulated_gate(const pmb_events *events)
{
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    size_t count = 0;
    for (size_t i = 0; i < events->count; i++) {
        const struct pmb_event *event = &events->items[i];
        gboolean instructions = event->kind == PMB_EVENT_SIMULATED &&
                                event->info.config == PMB_SIM_INSTRUCTIONS &&
                                event->modes[PMB_MODE_USER];
        if (!instructions && !pmb_events_single_out(events, event))
            continue;
        g_autofree char *entry = g_strconcat(event->info.name, instructions ? ":u" : "", NULL);
        g_strv_builder_add(builder, entry);
        count++;
    }
    if (!count)
        g_strv_builder_add(builder, "sim.*:u");
    return g_strv_builder_end(builder);
}
