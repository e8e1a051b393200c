/* Set-up routines that several built-in kernels, of both architectures, have in common. */
#pragma once

#include "pmubench/kernel.h"

/* Both link one slot in every `stride` bytes into a single cycle of pointers, in a scrambled order
 * that is the same on every run. The first slot is at `begin`; the word after it is a cursor, left
 * pointing at it. pmb_setup_link_lines puts each slot at the start of its stride.
 * pmb_setup_link_pages spreads them over a stride's lines, so that they do not all compete for one
 * cache set. */
pmb_kernel_fn pmb_setup_link_lines, pmb_setup_link_pages;

/* Fills each source with doubles of 1.0. Zeros would let a core skip stores, and small integers are
 * subnormal doubles, which some cores multiply in microcode. */
pmb_kernel_fn pmb_setup_fill_source, pmb_setup_fill_sources;
