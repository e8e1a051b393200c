/* The guest's end of protocol.h. */
#pragma once

#include "source/simulator/protocol.h"

extern struct pmb_mailbox pmb_mailbox;

/* Rings `address`, in a fixed number of instructions that touch no other data. */
void pmb_doorbell_ring_at(const void *address);

static inline void pmb_doorbell_ring(enum pmb_doorbell bell)
{
    pmb_doorbell_ring_at(&pmb_mailbox.bells[bell]);
}

void pmb_send_report(const struct pmb_guest_report *report);
