/* The model's own numbers for the guest's page frames.
 *
 * Which frames Linux hands out depends on all that ran before. That would decide which pages
 * compete for a set of L2, and whether a new page is still cached from its last use. So a frame
 * that Linux clears gets a new number, the next in sequence. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Starts a new sequence. A frame is renumbered at most once in each. */
void pmb_frames_restart(void);
/* `in_place` keeps the frame's offset, for the parts of huge pages. */
void pmb_frames_renumber(uint64_t frame, bool in_place);
uint64_t pmb_frames_number(uint64_t frame);
