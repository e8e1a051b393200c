/* Sets charts out as pictures, and runs gnuplot on the script for them. */
#include "report/chart/gnuplot.h"

#include "report/chart/panel.h"
#include "report/rows/text.h"
#include "util/files.h"
#include "util/subprocess.h"

#include <string.h>

#define SCRIPT "plot.gp"
#define FOOTER_HEIGHT 26
#define PNG_SCALE 2 /* for dense screens */
#define PIXELS_PER_INCH 96.0

static char *output_name(guint index)
{
    return g_strdup_printf("plot-%u", index);
}

static void put_terminal(GString *script, const struct pmb_frame *frame)
{
    const char *background = pmb_palettes[frame->picture->theme].background;
    int width = frame->picture_width;
    int height = frame->picture_height;
    /* Font sizes are in pixels for SVG, and in points for Cairo. */
    switch (frame->picture->type) {
    case PMB_PICTURE_SVG:
        g_string_append_printf(script,
                               "set terminal svg size %d,%d noenhanced font 'sans-serif,12' "
                               "background '%s'\ntitle_font = 'sans-serif Bold,14'\n",
                               width, height, background);
        break;
    case PMB_PICTURE_PNG:
        g_string_append_printf(script,
                               "set terminal pngcairo size %d,%d noenhanced font 'sans,9' "
                               "fontscale %d linewidth %d pointscale %g background '%s'\n"
                               "title_font = 'sans Bold,10.5'\n",
                               PNG_SCALE * width, PNG_SCALE * height, PNG_SCALE, PNG_SCALE,
                               PNG_SCALE * 1.4, background);
        break;
    case PMB_PICTURE_PDF:
        g_string_append_printf(script,
                               "set terminal pdfcairo size %fin,%fin noenhanced font 'sans,9' "
                               "fontscale 0.75 linewidth 0.75 background '%s'\n"
                               "title_font = 'sans Bold,10.5'\n",
                               width / PIXELS_PER_INCH, height / PIXELS_PER_INCH, background);
        break;
    case PMB_PICTURE_TEXT:
        g_string_append_printf(script, "set terminal dumb size %d,%d noenhanced nofeed mono\n",
                               width, height);
        break;
    }
}

/* The height of the row of panels that starts with `first`. */
static int row_height(const struct pmb_picture *picture, guint first, guint columns)
{
    int height = 0;
    for (guint i = first; i < MIN(first + columns, picture->count); i++)
        height = MAX(height, pmb_panel_height(picture->charts[i], picture->type));
    return height;
}

static void put_picture(GString *script, const struct pmb_picture *picture, guint index)
{
    guint columns = picture->count > 3 ? 2 : 1;
    struct pmb_frame frame = {.picture = picture, .width = picture->width};
    for (guint i = 0; i < picture->count && picture->type != PMB_PICTURE_TEXT; i++)
        frame.width = MAX(frame.width, pmb_panel_min_width(picture->charts[i]));
    frame.picture_width = frame.width * (int)columns;
    frame.picture_height = picture->footer ? FOOTER_HEIGHT : 0;
    for (guint i = 0; i < picture->count; i += columns)
        frame.picture_height += row_height(picture, i, columns);

    g_autofree char *name = output_name(index);
    put_terminal(script, &frame);
    g_string_append_printf(script, "set output '%s'\nset multiplot\n", name);
    if (picture->footer) {
        g_autofree char *footer = pmb_text_clean(picture->footer);
        g_string_append(script, "set label ");
        pmb_script_quote(script, footer, frame.picture_width / 6 - 6);
        g_string_append_printf(script, " at screen %f, screen %f textcolor rgb '%s' noenhanced\n",
                               12.0 / frame.picture_width,
                               FOOTER_HEIGHT / 2.0 / frame.picture_height,
                               pmb_palettes[picture->theme].muted);
    }
    for (guint i = 0; i < picture->count; i++) {
        if (i > 0 && i % columns == 0)
            frame.top += row_height(picture, i - columns, columns);
        frame.left = (int)(i % columns) * frame.width;
        pmb_panel_write(script, picture->charts[i], &frame);
    }
    g_string_append(script, "unset multiplot\nunset output\n");
}

static gboolean run_gnuplot(const char *folder, GError **error)
{
    g_autofree char *found = g_find_program_in_path("gnuplot");
    if (!found)
        return pmb_fail(error, PMB_ERROR_MEASURE,
                        "charts need gnuplot, which is not on PATH; install the package "
                        "gnuplot-nox (Debian, Ubuntu) or gnuplot (Fedora, Arch)");
    g_autofree char *program = g_canonicalize_filename(found, NULL);
    g_auto(GStrv) environment = g_environ_setenv(g_get_environ(), "LC_ALL", "C.UTF-8", TRUE);
    g_auto(PmbSubprocess) gnuplot = {.folder = folder, .environment = environment};
    if (pmb_subprocess_run(&gnuplot, (const char *[]){program, "--default-settings", SCRIPT, NULL}))
        return TRUE;
    if (gnuplot.start_error)
        return pmb_fail(error, PMB_ERROR_MEASURE, "cannot run gnuplot: %s",
                        gnuplot.start_error->message);
    /* It quotes the faulty command, and then gives the cause on its last line. */
    const char *last = strrchr(g_strchomp(gnuplot.err), '\n');
    g_autofree char *clean = pmb_text_clean(last ? last + 1 : gnuplot.err);
    return pmb_fail(error, PMB_ERROR_MEASURE, "gnuplot (5.4 or later is needed) failed: %s", clean);
}

static GBytes *collect(const char *folder, guint index, enum pmb_picture_type type, GError **error)
{
    g_autofree char *name = output_name(index);
    g_autofree char *path = g_build_filename(folder, name, NULL);
    g_autofree char *bytes = NULL;
    gsize length = 0;
    if (!g_file_get_contents(path, &bytes, &length, NULL) || length == 0) {
        pmb_fail(error, PMB_ERROR_MEASURE, "gnuplot wrote no picture; is there room in %s?",
                 folder);
        return NULL;
    }
    GString *picture = g_string_new_len(bytes, (gssize)length);
    /* gnuplot leaves ">" as it is, which XML forbids after "]]". */
    if (type == PMB_PICTURE_SVG)
        g_string_replace(picture, "]]>", "]]&gt;", 0);
    return g_string_free_to_bytes(picture);
}

GPtrArray *pmb_gnuplot_draw(const struct pmb_picture *pictures, guint count, GError **error)
{
    g_autoptr(GString) script = g_string_new("set encoding utf8\nquote = \"'\"\n");
    for (guint i = 0; i < count; i++)
        put_picture(script, &pictures[i], i);
    const char *folder = pmb_scratch_dir(error);
    g_autofree char *path = folder ? g_build_filename(folder, SCRIPT, NULL) : NULL;
    if (!path || !pmb_output_save(path, script->str, script->len, error) ||
        !run_gnuplot(folder, error))
        return NULL;
    g_autoptr(GPtrArray) drawn = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
    for (guint i = 0; i < count; i++) {
        GBytes *bytes = collect(folder, i, pictures[i].type, error);
        if (!bytes)
            return NULL;
        g_ptr_array_add(drawn, bytes);
    }
    return g_steal_pointer(&drawn);
}
