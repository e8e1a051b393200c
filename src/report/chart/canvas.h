/* The strokes that charts are made of, as gnuplot commands. */
#pragma once

#include "report/chart/axis.h"
#include "report/chart/gnuplot.h"

struct pmb_palette {
    const char *paper, *ink, *faint, *grid;
    const char *series[PMB_SERIES_LIMIT];
};
extern const struct pmb_palette pmb_palettes[]; /* by enum pmb_theme */

/* Where a chart goes, in pixels or for text in characters, from the picture's top left corner. */
struct pmb_frame {
    const struct pmb_picture *picture;
    int picture_width, picture_height;
    int left, top, width;
};

/* Lengths in pixels, or for text in characters. */
struct pmb_spacing {
    double letter; /* the width of an average one */
    int line, above, below, bar, gap, curves;
};
const struct pmb_spacing *pmb_spacing_of(enum pmb_picture_type type);

/* One chart, while it is being written. */
struct pmb_canvas {
    GString *script;
    const struct pmb_chart *chart;
    const struct pmb_frame *frame;
    const struct pmb_spacing *spacing;
    const struct pmb_palette *palette;
    gboolean text;
    GString *plots; /* the arguments of the plot command */
    guint blocks;   /* of data so far */
};

#define PMB_EMIT(canvas, ...) g_string_append_printf((canvas)->script, __VA_ARGS__)

/* Appends clean text as a string that gnuplot takes literally, cut to `most` columns. */
void pmb_script_quote(GString *script, const char *text, int most);

/* From a place in the frame to gnuplot's screen coordinates. */
double pmb_canvas_x(const struct pmb_canvas *canvas, double x);
double pmb_canvas_y(const struct pmb_canvas *canvas, double y);

/* `place` is gnuplot's: a position and any options. */
G_GNUC_PRINTF(4, 5)
void pmb_canvas_label(const struct pmb_canvas *canvas, const char *text, const char *colour,
                      const char *place, ...);
/* `name` is 'x' or 'y'. */
void pmb_canvas_axis(const struct pmb_canvas *canvas, char name, const struct pmb_axis *axis);

/* Starts a block of data, which a line "END" closes. */
void pmb_canvas_begin_data(struct pmb_canvas *canvas);
/* Plots the latest block. `how` is gnuplot's, and the colour is added to it. */
G_GNUC_PRINTF(3, 4)
void pmb_canvas_plot(struct pmb_canvas *canvas, const char *colour, const char *how, ...);
