/* Resets a child's peak memory, which the program that it execs would otherwise inherit. */
#pragma once

/* For a forked child that is about to exec: gives up the pages that it can do without, and resets
 * its peak. libpfm is unusable afterwards. Make what system calls remain through syscall(2), as
 * the first call of any other function brings the dynamic linker and every symbol table back. */
void pmb_reset_maxrss(void);
