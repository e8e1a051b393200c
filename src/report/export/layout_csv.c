/* A layout's functions as CSV. */
#include "report/export/export.h"
#include "report/views/layout_tables.h"

#include <math.h>

static double number(int64_t integer)
{
    return integer == PMB_NONE ? NAN : (double)integer;
}

void pmb_layout_write_csv(FILE *stream, const struct pmb_layout *layout)
{
    fputs("name,demangled,source,library,status,detail,section,address,old_section,old_address,"
          "size,old_size,cost,old_cost,share,cold_share,change,low,high\n",
          stream);
    for (size_t i = 0; i < layout->functions.count; i++) {
        const struct pmb_layout_function *f = &layout->functions.items[i];
        const char *status = f->status ? pmb_status_names[f->status] : NULL;
        const char *const texts[] = {
            f->name,   f->demangled,     f->source,        f->library,     status,
            f->detail, f->place.section, f->place.address, f->old.section, f->old.address};
        const double numbers[] = {
            number(f->place.size), number(f->old.size), f->place.cost.cost,
            f->old.cost.cost,      f->place.cost.share, f->place.cost.cold_share,
            f->change.cost,        f->change.low,       f->change.high};
        pmb_export_csv_line(stream, texts, G_N_ELEMENTS(texts), numbers, G_N_ELEMENTS(numbers));
    }
}
