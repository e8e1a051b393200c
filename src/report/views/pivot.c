/* Lays out one family of benchmarks as a table. Each dimension that varies goes down the
 * side or along the top. Along the top, each combination gets a column set: a pair of columns for
 * user and kernel mode, or one column where no event is split by mode. */
#include "report/views/pivot.h"

#include "report/rows/text.h"

#include <math.h>

#define MAX_NAME_WIDTH 20
#define MAX_ACROSS 4 /* levels of a dimension that still read well side by side */

struct column_set {
    guint first;
    int offsets[3]; /* from `first`, by mode; -1 for a mode that has no column of its own */
    guint width;
};

struct pivot {
    struct pmb_block *block;
    const struct pmb_dataset *dataset;
    const GPtrArray *data;
    const char *per;
    GArray *down;                                  /* the dimensions that label lines */
    GArray *upper;                                 /* the dimensions of the heading's upper line */
    GArray *lower;                                 /* the dimensions of its lower line */
    GHashTable *column_sets;                       /* by datum */
    gboolean phase_numbers, mode_letters, margins; /* what the legend has to explain */
};

static void append(GArray *to, const GArray *from)
{
    g_array_append_vals(to, from->data, from->len);
}

static gboolean is_sweep(const struct pivot *pivot, const GArray *points)
{
    for (guint i = 0; i < points->len; i++) {
        guint dimension = g_array_index(points, guint, i);
        const struct pmb_level *level = pmb_datum_level(pivot->data->pdata[0], dimension);
        if (dimension >= PMB_BY_PARAM && level && !isnan(level->number))
            return TRUE;
    }
    return FALSE;
}

/* With a long axis down the side, a short one reads best along the top: kernels against sizes. */
static void move_short_axis_across(struct pivot *pivot)
{
    guint shortest = 0;
    guint fewest = G_MAXUINT;
    guint most = 0;
    for (guint i = 0; i < pivot->down->len; i++) {
        guint dimension = g_array_index(pivot->down, guint, i);
        guint levels = pmb_data_count_levels(pivot->data, dimension);
        if (dimension == PMB_BY_THREAD)
            return;
        if (levels < fewest) {
            shortest = dimension;
            fewest = levels;
        }
        most = MAX(most, levels);
    }
    if (fewest <= MAX_ACROSS && most > MAX_ACROSS) {
        pmb_dimensions_remove(pivot->down, shortest);
        pmb_dimensions_add(pivot->lower, shortest);
    }
}

static void arrange(struct pivot *pivot)
{
    const GPtrArray *data = pivot->data;
    g_autoptr(GArray) points = pmb_point_dimensions(pivot->dataset, data);
    gboolean variants = pmb_data_vary(data, PMB_BY_VARIANT);
    gboolean phases = pmb_data_vary(data, PMB_BY_PHASE);
    if (pmb_data_vary(data, PMB_BY_MACHINE)) {
        g_autoptr(GArray) cases = pmb_case_dimensions(pivot->dataset, data);
        append(pivot->down, cases);
        pmb_dimensions_add(pivot->upper, PMB_BY_MACHINE);
    } else if (variants || phases || !points->len) {
        append(pivot->down, points);
        if (variants || phases)
            pmb_dimensions_add(pivot->upper, PMB_BY_VARIANT);
        pmb_dimensions_add(pivot->lower, PMB_BY_PHASE);
    } else if (!is_sweep(pivot, points) && pmb_data_count_subsets(data, points) <= MAX_ACROSS &&
               pmb_data_count_levels(data, PMB_BY_EVENT) > MAX_ACROSS) {
        append(pivot->upper, points);
    } else {
        pmb_dimensions_remove(pivot->down, PMB_BY_EVENT);
        append(pivot->down, points);
        pmb_dimensions_add(pivot->upper, PMB_BY_EVENT);
        move_short_axis_across(pivot);
    }
}

/* Rows with little in common would make a vast table of empty cells, so they get a line each. */
static void avoid_sparse_table(struct pivot *pivot)
{
    g_autoptr(GArray) across = g_array_copy(pivot->upper);
    append(across, pivot->lower);
    double cells = (double)pmb_data_count_subsets(pivot->data, pivot->down) *
                   pmb_data_count_subsets(pivot->data, across);
    if (cells <= 8.0 * pivot->data->len + 1000)
        return;
    if (pmb_dimensions_remove(across, PMB_BY_EVENT))
        g_array_prepend_val(pivot->down, (guint){PMB_BY_EVENT});
    append(pivot->down, across);
    g_array_set_size(pivot->upper, 0);
    g_array_set_size(pivot->lower, 0);
}

static gboolean is_by_event(const GArray *dimensions)
{
    return dimensions->len && g_array_index(dimensions, guint, 0) == PMB_BY_EVENT;
}

/* An event's marks come from whichever of the machines in a line has them. */
static char *label_event(const struct pivot *pivot, const GPtrArray *data)
{
    struct pmb_datum datum = *(struct pmb_datum *)data->pdata[0];
    struct pmb_event_info marks = {0};
    for (guint i = 0; i < data->len; i++) {
        const struct pmb_datum *other = data->pdata[i];
        marks.approximate |= other->event->approximate;
        marks.overcounts |= other->event->overcounts;
    }
    datum.event = &marks;
    return pmb_event_heading(&datum, datum.key->event, pivot->per);
}

/* Decides which modes get a column. A value of mode `all` spans the user and kernel columns. It
 * gets its own if its line also has split values, or if it is a program's: between a program's wide
 * counts, it would seem to belong to one mode. */
static struct column_set plan_column_set(const struct pivot *pivot, const GPtrArray *data)
{
    gboolean has[3] = {FALSE};
    gboolean own_column = FALSE;
    g_autoptr(GPtrArray) lines = pmb_data_split(data, pivot->down);
    for (guint i = 0; i < lines->len; i++) {
        const GPtrArray *line = lines->pdata[i];
        for (guint k = 0; k < line->len; k++) {
            const struct pmb_key *key = ((struct pmb_datum *)line->pdata[k])->key;
            has[key->mode] = TRUE;
            own_column |= key->mode == PMB_MODE_ALL && (line->len > 1 || !key->variant);
        }
    }
    if (has[PMB_MODE_ALL] && !own_column && (has[PMB_MODE_USER] || has[PMB_MODE_KERNEL])) {
        has[PMB_MODE_USER] = has[PMB_MODE_KERNEL] = TRUE;
        has[PMB_MODE_ALL] = FALSE;
    }
    struct column_set column_set = {.first = pivot->block->columns->len};
    for (size_t mode = 0; mode < G_N_ELEMENTS(has); mode++)
        column_set.offsets[mode] = has[mode] ? (int)column_set.width++ : -1;
    return column_set;
}

/* What the names in a column set start with: its phase's number, or its place on a short axis. */
static char *column_prefix(struct pivot *pivot, const struct pmb_datum *datum, guint siblings)
{
    if (!pivot->lower->len)
        return g_strdup("");
    if (g_array_index(pivot->lower, guint, 0) != PMB_BY_PHASE) {
        g_autofree char *place = pmb_dataset_describe(pivot->dataset, datum, pivot->lower);
        return g_strconcat(place, " ", NULL);
    }
    const char *phase = datum->key->phase;
    gboolean is_main = g_str_equal(phase, "main");
    if (siblings == 1 && (is_main || !pmb_data_vary(pivot->data, PMB_BY_PHASE)))
        return g_strdup("");
    if (!is_main && !g_str_equal(phase, "init"))
        return g_strconcat(phase, " ", NULL);
    pivot->phase_numbers = TRUE;
    return g_strdup(is_main ? "2" : "1");
}

static void add_column_set(struct pivot *pivot, const GPtrArray *data, const char *group,
                           const char *prefix, gboolean full_names)
{
    static const char *const letters[] = {"U", "K", "all"};
    struct column_set planned = plan_column_set(pivot, data);
    struct column_set *column_set = g_rc_box_dup(sizeof planned, &planned);
    for (size_t mode = 0; mode < G_N_ELEMENTS(letters); mode++) {
        if (column_set->offsets[mode] < 0)
            continue;
        gboolean alone = mode == PMB_MODE_ALL && column_set->width == 1;
        const char *suffix = full_names ? pmb_mode_names[mode] : letters[mode];
        g_autofree char *name = g_strconcat(prefix, alone ? "" : suffix, NULL);
        /* A lone column takes its group's name, unless that is long enough to need wrapping. */
        if (!*name && !pivot->lower->len && group && pmb_text_width(group) <= MAX_NAME_WIDTH)
            pmb_block_add_column(pivot->block, "", group, FALSE);
        else
            pmb_block_add_column(pivot->block, group, *name || group ? g_strchomp(name) : "value",
                                 FALSE);
        pivot->mode_letters |= !alone && !full_names;
        group = NULL;
    }
    for (guint i = 0; i < data->len; i++)
        g_hash_table_insert(pivot->column_sets, data->pdata[i], g_rc_box_acquire(column_set));
    g_rc_box_release(column_set);
}

/* Returns the number of column sets. */
static guint add_columns(struct pivot *pivot)
{
    for (guint i = 0; i < pivot->down->len; i++) {
        guint dimension = g_array_index(pivot->down, guint, i);
        const struct pmb_level *level = pmb_datum_level(pivot->data->pdata[0], dimension);
        gboolean is_text = dimension < PMB_BY_PARAM || !level || isnan(level->number);
        pmb_block_add_column(pivot->block, NULL,
                             pmb_dataset_dimension(pivot->dataset, dimension)->name, is_text);
    }
    pivot->block->label_columns = pivot->down->len;

    guint count = 0;
    g_autoptr(GPtrArray) groups = pmb_data_split(pivot->data, pivot->upper);
    for (guint i = 0; i < groups->len; i++) {
        g_autofree char *group =
            is_by_event(pivot->upper)
                ? label_event(pivot, groups->pdata[i])
                : pmb_dataset_describe(pivot->dataset, pmb_first_datum(groups, i), pivot->upper);
        g_autoptr(GPtrArray) column_sets = pmb_data_split(groups->pdata[i], pivot->lower);
        gboolean full_names = !pivot->lower->len || (groups->len == 1 && column_sets->len == 1);
        for (guint k = 0; k < column_sets->len; k++) {
            g_autofree char *prefix =
                column_prefix(pivot, pmb_first_datum(column_sets, k), column_sets->len);
            add_column_set(pivot, column_sets->pdata[k], k == 0 && pivot->upper->len ? group : NULL,
                           prefix, full_names);
        }
        count += column_sets->len;
    }
    return count;
}

static struct pmb_cell *place_datum(struct pivot *pivot, struct pmb_table_line *line,
                                    const struct pmb_datum *datum, gboolean all_margins)
{
    const struct column_set *column_set = g_hash_table_lookup(pivot->column_sets, datum);
    int offset = column_set->offsets[datum->key->mode];
    struct pmb_cell *cell = &line->cells[column_set->first + MAX(offset, 0)];
    cell->merged = offset < 0 ? column_set->width - 1 : 0;
    pmb_cell_take(cell, pmb_datum_format(datum, datum->row->value));
    if (all_margins || datum->key->mode == PMB_MODE_ALL) {
        g_free(cell->suffix);
        cell->suffix = pmb_row_margin(datum->row);
        pivot->margins |= cell->suffix != NULL;
    }
    if (datum->event->overcounts || isnan(datum->row->value) || datum->row->value == 0)
        cell->tone = PMB_TONE_MUTED;
    return cell;
}

/* Returns whether the line starts a new value of the first label column. An event is named only on
 * such a line. */
static gboolean label_line(struct pivot *pivot, struct pmb_table_line *line, const GPtrArray *lines,
                           guint index)
{
    const struct pmb_datum *datum = pmb_first_datum(lines, index);
    guint outer = g_array_index(pivot->down, guint, 0);
    gboolean is_first = index == 0 || pmb_datum_level(datum, outer) !=
                                          pmb_datum_level(pmb_first_datum(lines, index - 1), outer);
    for (guint i = 0; i < pivot->down->len; i++)
        pmb_cell_set(&line->cells[i], pmb_datum_label(datum, g_array_index(pivot->down, guint, i)));
    if (outer != PMB_BY_EVENT)
        return is_first;
    pmb_cell_take(&line->cells[0], is_first ? label_event(pivot, lines->pdata[index]) : NULL);
    if (datum->event->overcounts)
        line->cells[0].tone = PMB_TONE_MUTED;
    return is_first;
}

static void add_lines(struct pivot *pivot, guint column_sets, gboolean details)
{
    g_autoptr(GPtrArray) lines = pmb_data_split(pivot->data, pivot->down);
    g_autoptr(GHashTable) maxima = pmb_data_maxima(pivot->data);
    /* One column set with a line per event has no comparable values to shade. */
    gboolean shaded = column_sets > 1 || pivot->down->len > 1 || !is_by_event(pivot->down);
    gboolean all_margins = column_sets <= 2 && is_by_event(pivot->down);
    gboolean has_sections =
        lines->len > pmb_data_count_levels(pivot->data, g_array_index(pivot->down, guint, 0));
    for (guint i = 0; i < lines->len; i++) {
        const GPtrArray *data = lines->pdata[i];
        struct pmb_table_line *line = pmb_block_add_line(pivot->block);
        line->separated = label_line(pivot, line, lines, i) && i > 0 && has_sections;
        for (guint k = 0; k < data->len; k++) {
            struct pmb_cell *cell = place_datum(pivot, line, data->pdata[k], all_margins);
            cell->shade = shaded ? pmb_datum_shade(data->pdata[k], maxima) : 0;
            if (details)
                pmb_cell_add_details(cell, data->pdata[k]);
        }
    }
}

static void add_legend(const struct pivot *pivot)
{
    const char *const parts[] = {pivot->mode_letters ? "U user mode, K kernel mode" : NULL,
                                 pivot->phase_numbers ? "1 the init loop, 2 the main loop" : NULL,
                                 pivot->margins ? PMB_MARGIN_LEGEND : NULL};
    g_autoptr(GString) legend = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++)
        if (parts[i] && pmb_view_first_says(pivot->block->view, parts[i]))
            pmb_text_join(legend, "; ", "%s", parts[i]);
    if (legend->len)
        pmb_text_list_add(pivot->block->footnotes, "%s.", legend->str);
}

void pmb_pivot(struct pmb_block *block, const struct pmb_dataset *dataset, const GPtrArray *data,
               gboolean details)
{
    g_autoptr(GArray) down = pmb_dimensions_new(PMB_BY_EVENT, -1);
    g_autoptr(GArray) upper = pmb_dimensions_new(-1);
    g_autoptr(GArray) lower = pmb_dimensions_new(-1);
    g_autoptr(GHashTable) column_sets = g_hash_table_new_full(NULL, NULL, NULL, g_rc_box_release);
    struct pivot pivot = {.block = block,
                          .dataset = dataset,
                          .data = data,
                          .per = pmb_data_per(data),
                          .down = down,
                          .upper = upper,
                          .lower = lower,
                          .column_sets = column_sets};
    arrange(&pivot);
    avoid_sparse_table(&pivot);
    block->align_decimals = is_by_event(upper);
    add_lines(&pivot, add_columns(&pivot), details);
    add_legend(&pivot);
    pmb_block_explain_marks(block, data);
}
