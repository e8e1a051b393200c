/* Writes the gnuplot commands for labels, axes and data blocks. */
#pragma once

#include "report/chart/axis.h"
#include "report/chart/gnuplot.h"

struct pmb_palette {
    const char *background, *foreground, *muted, *grid;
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
    double char_width; /* on average */
    int line;          /* the height of a line of text */
    int above, below;  /* the margins around the plot */
    int bar, gap;      /* the height of a bar, and the space between two labels' bars */
    int curves;        /* the height of a plot of curves */
};
const struct pmb_spacing *pmb_spacing_of(enum pmb_picture_type type);

/* One chart, while it is being written. */
struct pmb_canvas {
    GString *script;
    const struct pmb_chart *chart;
    const struct pmb_frame *frame;
    const struct pmb_spacing *spacing;
    const struct pmb_palette *palette;
    gboolean is_text; /* drawn in characters, for a terminal */
    GString *plots;   /* the arguments of the plot command */
    guint blocks;     /* of data so far */
};

#define PMB_EMIT(canvas, ...) g_string_append_printf((canvas)->script, __VA_ARGS__)

/* Appends clean text as a string that gnuplot takes literally, cut to `max_width` columns. */
void pmb_script_quote(GString *script, const char *text, int max_width);

/* From a place in the frame to gnuplot's screen coordinates. */
double pmb_canvas_x(const struct pmb_canvas *canvas, double x);
double pmb_canvas_y(const struct pmb_canvas *canvas, double y);

/* `place` is gnuplot's: a position and any options. */
G_GNUC_PRINTF(4, 5)
void pmb_canvas_label(const struct pmb_canvas *canvas, const char *text, const char *colour,
                      const char *place, ...);
/* `name` is 'x' or 'y'. */
void pmb_canvas_axis(const struct pmb_canvas *canvas, char name, const struct pmb_chart_axis *axis);

/* Starts a block of data, which a line "END" closes. */
void pmb_canvas_begin_data(struct pmb_canvas *canvas);
/* Plots the latest block. `how` is gnuplot's, and the colour is added to it. */
G_GNUC_PRINTF(3, 4)
void pmb_canvas_plot(struct pmb_canvas *canvas, const char *colour, const char *how, ...);
