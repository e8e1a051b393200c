/* The model's own numbers for the guest's page frames. */
#include "source/simulator/plugin/frames.h"

/* The guest's memory ends below 4 GiB. A number is its sequence above so many bits. */
#define FRAME_BITS 20
#define FRAMES (1U << FRAME_BITS)

static uint64_t numbers[FRAMES]; /* 0 for a frame that has its own */
static uint64_t sequence = 1, given;

void pmb_frames_restart(void)
{
    sequence++;
    given = 0;
}

void pmb_frames_renumber(uint64_t frame, bool in_place)
{
    if (frame < FRAMES && numbers[frame] >> FRAME_BITS != sequence)
        numbers[frame] = sequence << FRAME_BITS | (in_place ? frame : given++);
}

uint64_t pmb_frames_number(uint64_t frame)
{
    return frame < FRAMES && numbers[frame] ? numbers[frame] : frame;
}
