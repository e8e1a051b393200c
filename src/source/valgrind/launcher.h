/* Stands between a program's exec and the Valgrind that takes over from there. */
#pragma once

#include "util/failure.h"

/* Links to pmubench and to Valgrind, in the folder that holds the folder of a run's files. */
#define PMB_VALGRIND_LAUNCHER "pmubench-valgrind"
#define PMB_VALGRIND_LINK "valgrind"

/* Returns only if pmubench was not started through the first of them. */
void pmb_valgrind_launcher_main(char **argv);
