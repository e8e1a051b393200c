/* libpmubench: counts events in named regions of your own program.
 *
 *     pmb_region_begin("parse");
 *     parse(text, length);
 *     pmb_region_end("parse");
 *     pmb_region_work("parse", PMB_WORK_BYTES, length);
 *
 * Build with `pkg-config --cflags --libs pmubench`. Under `pmubench stat` that is all it takes: the
 * tool chooses the events and reports each region. Run alone, the markers do nothing until
 * pmb_open asks for events. No function prints, exits or changes errno. */
#ifndef PMUBENCH_PMUBENCH_H
#define PMUBENCH_PMUBENCH_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

enum pmb_edge {
    PMB_EDGE_BEGIN = 0,
    PMB_EDGE_END = 1
};

/* Both markers are this one function, so that the dynamic linker never has to look up a symbol
 * inside a region. Call it directly only from another language. */
void pmb_region_mark(const char *name, enum pmb_edge edge);

/* A region counts the calling thread between these two, and adds up over calls and threads. Regions
 * may nest and overlap; one that is entered again before it ends counts once. A name is 1 to 127
 * bytes, and is copied. Any thread may call these, but no signal handler. */
static inline __attribute__((always_inline)) void pmb_region_begin(const char *name)
{
    pmb_region_mark(name, PMB_EDGE_BEGIN);
}

static inline __attribute__((always_inline)) void pmb_region_end(const char *name)
{
    pmb_region_mark(name, PMB_EDGE_END);
}

enum pmb_work {
    PMB_WORK_BYTES = 1,
    PMB_WORK_LINES = 2, /* cache lines */
    PMB_WORK_ITEMS = 3
};

/* Adds to the work that a region has done, so that a result gives its figures per byte, line or
 * item rather than per call; bytes also give GB/s. A region has one unit. Call it outside the
 * region, or it is counted. */
void pmb_region_work(const char *name, enum pmb_work unit, uint64_t amount);

/* Gives the calling thread rows of its own in a result, beside the totals. Threads that share a
 * number share those rows; a negative number takes them away. */
void pmb_thread_number(int number);

/* Starts counting `events`, a list as `pmubench stat -e` takes it, such as "cycles:u,page-faults".
 * Time and calls are always measured, so it may be NULL. Returns:
 *     0  every event is being counted
 *     1  regions are measured, but some event cannot be counted here
 *    -1  nothing is: an unknown name, more events than fit the counters, or already open
 * Events are counted on each kind of core that the calling thread may run on, so call it before
 * pinning that thread, unless the others will be kept to the same kind.
 * Under `pmubench stat` it returns 0 and leaves the choice to the tool. */
int pmb_open(const char *events);

enum pmb_scope {
    PMB_THIS_THREAD = 0,
    PMB_ALL_THREADS = 1 /* and forked children; exact once they have left the region */
};

/* The total over a region's finished calls, less the cost of the markers. `event` is "calls",
 * "time" (nanoseconds) or an opened event: with ":u" or ":k" for one mode, else all that were
 * opened. NaN if it was not counted the whole time. Under `pmubench stat`, events are NaN.
 *
 * `event` may also be "time.max", the slowest call; "time.p50", "time.p90", "time.p99" or
 * "time.p99.9", which are within 0.8%, and NaN until there are 2, 10, 100 or 1,000 calls; or
 * "bandwidth", in GB/s. */
double pmb_region_read(const char *name, const char *event, enum pmb_scope scope);

/* Writes every region as a pmubench result, version 1, replacing the file whole or not at all.
 * The file keeps its mode; /dev/stdout and /dev/stderr are written through. Returns 0 or -1. Under
 * `pmubench stat` it returns 0 and leaves the result to the tool. */
int pmb_write(const char *path);

/* Frees the counters and forgets the regions; pmb_open may follow. No other thread may be calling
 * the library meanwhile. Under `pmubench stat` it does nothing. */
void pmb_close(void);

/* Why this thread's last call returned NaN or anything but 0: the cause and the remedy. */
const char *pmb_last_error(void);

#ifdef __cplusplus
}

namespace pmb
{

/* A region that ends with its scope: `pmb::region timed("parse");`. `name` must last that long. */
class region
{
  public:
    explicit region(const char *name) : name_(name)
    {
        pmb_region_begin(name_);
    }
    ~region()
    {
        pmb_region_end(name_);
    }
    region(const region &) = delete;
    region &operator=(const region &) = delete;

  private:
    const char *name_;
};

} // namespace pmb
#endif

#endif
