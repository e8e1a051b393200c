/* What a load generator's command line says of its work. */
#pragma once

/* The name of a known one in `command` that runs for a set time, and so does less work when the
 * server is slower; or NULL. `command` may be a shell's, or NULL. */
const char *pmb_load_generator_timed(const char *command);
