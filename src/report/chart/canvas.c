/* Writes the gnuplot commands for labels, axes and data blocks. */
#include "report/chart/canvas.h"

#include "report/rows/text.h"

/* Okabe and Ito's colours, which colour-blind readers can tell apart. Symbols differ as well. */
const struct pmb_palette pmb_palettes[] = {
    [PMB_THEME_LIGHT] = {"#ffffff",
                         "#1f2328",
                         "#59636e",
                         "#e4e8ec",
                         {"#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9",
                          "#1f2328", "#8c959f"}},
    [PMB_THEME_DARK] = {"#0d1117",
                        "#e6edf3",
                        "#9ba5b0",
                        "#262c33",
                        {"#56b4e9", "#f0883e", "#2fbf95", "#cc79a7", "#f0e442", "#3b82c4",
                         "#e6edf3", "#8c959f"}},
};

const struct pmb_spacing *pmb_spacing_of(enum pmb_picture_type type)
{
    static const struct pmb_spacing pixels = {
        .char_width = 7, .line = 18, .above = 52, .below = 50, .bar = 17, .gap = 9, .curves = 250};
    static const struct pmb_spacing characters = {
        .char_width = 1, .line = 1, .above = 3, .below = 3, .bar = 1, .curves = 15};
    return type == PMB_PICTURE_TEXT ? &characters : &pixels;
}

/* Inside single quotes gnuplot expands neither backticks, macros nor escapes. It misreads a doubled
 * quote that comes first or beside another, so quotes are joined in from the script's variable. */
void pmb_script_quote(GString *script, const char *text, int max_width)
{
    g_autoptr(GString) shown = g_string_new(NULL);
    gboolean cut = pmb_text_width(text) > max_width;
    for (const char *at = text; *at; at = g_utf8_next_char(at)) {
        if ((cut && pmb_text_width(shown->str) >= max_width - 3) ||
            shown->len > 8 * (gsize)max_width)
            break;
        g_string_append_unichar(shown, g_utf8_get_char(at));
    }
    g_string_replace(shown, "'", "'.quote.'", 0);
    g_string_append_printf(script, "'%s%s'", shown->str, cut ? "..." : "");
}

/* gnuplot's screen runs from 0 at the first pixel or character to 1 at the last, and it rounds
 * down. */
double pmb_canvas_x(const struct pmb_canvas *canvas, double x)
{
    return (canvas->frame->left + x + 0.25) / (canvas->frame->picture_width - canvas->is_text);
}

double pmb_canvas_y(const struct pmb_canvas *canvas, double y)
{
    int span = canvas->frame->picture_height - canvas->is_text;
    return (span - canvas->frame->top - y + 0.25) / span;
}

void pmb_canvas_label(const struct pmb_canvas *canvas, const char *text, const char *colour,
                      const char *place, ...)
{
    PMB_EMIT(canvas, "set label ");
    pmb_script_quote(canvas->script, text,
                     (int)(canvas->frame->width / canvas->spacing->char_width) - 2);
    PMB_EMIT(canvas, " at ");
    va_list arguments;
    va_start(arguments, place);
    g_string_append_vprintf(canvas->script, place, arguments);
    va_end(arguments);
    if (!canvas->is_text)
        PMB_EMIT(canvas, " textcolor rgb '%s'", colour);
    PMB_EMIT(canvas, " front noenhanced\n");
}

void pmb_canvas_axis(const struct pmb_canvas *canvas, char name, const struct pmb_chart_axis *axis)
{
    if (axis->logarithmic)
        PMB_EMIT(canvas, "set logscale %c\n", name);
    PMB_EMIT(canvas, "set %crange [%.17g:%.17g]\nset %ctics (", name, axis->min, axis->max, name);
    for (guint i = 0; i < axis->count; i++) {
        g_autofree char *label = pmb_axis_label(axis, i);
        PMB_EMIT(canvas, "%s'%s' %.17g", i ? ", " : "", label, axis->ticks[i]);
    }
    PMB_EMIT(canvas, ")\n");
    if (!canvas->is_text)
        PMB_EMIT(canvas, "set grid %ctics linetype 1 linecolor rgb '%s'\n", name,
                 canvas->palette->grid);
}

void pmb_canvas_begin_data(struct pmb_canvas *canvas)
{
    PMB_EMIT(canvas, "$d%u << END\n", ++canvas->blocks);
}

void pmb_canvas_plot(struct pmb_canvas *canvas, const char *colour, const char *how, ...)
{
    pmb_text_join(canvas->plots, ", ", "$d%u ", canvas->blocks);
    va_list arguments;
    va_start(arguments, how);
    g_string_append_vprintf(canvas->plots, how, arguments);
    va_end(arguments);
    if (!canvas->is_text)
        g_string_append_printf(canvas->plots, " linecolor rgb '%s'", colour);
}
