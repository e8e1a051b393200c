/* The plugin's end of protocol.h. */
#pragma once

#include "source/simulator/plugin/qemu_api.h"

/* Has the plugin answer whenever this instruction rings a bell. */
void pmb_mailbox_listen(struct qemu_plugin_insn *insn);
