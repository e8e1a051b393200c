/* What a load generator's command line says of its work. */
#pragma once

/* A load generator that runs for a set time, and so does less work when the server is slower. */
struct pmb_timed_load {
    const char *name; /* NULL if the command has none that is known */
    double seconds;   /* 0 if they cannot be read, as from a shell's variable */
};

/* `argv` may be NULL. */
struct pmb_timed_load pmb_timed_load_of(char **argv);
