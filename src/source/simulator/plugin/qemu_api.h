/* The part of QEMU's plugin interface that versions 7.2 to 11.1 share. Distributions ship no header
 * for it. Version 7 of the interface adds the `data` of three calls, which earlier ones ignore. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct qemu_plugin_tb;
struct qemu_plugin_insn;
struct qemu_plugin_hwaddr;

struct qemu_info {
    const char *target_name;
    int oldest_version, version; /* of the interface */
};

enum {
    QEMU_NO_REGISTERS = 0,
    QEMU_LOADS_AND_STORES = 3,
};

typedef void qemu_simple_fn(void *unused);
/* The block comes first from version 7 on, and second before. */
typedef void qemu_translate_fn(struct qemu_plugin_tb *first, struct qemu_plugin_tb *second);
typedef void qemu_execute_fn(unsigned cpu, void *data);
/* Called after the access, and so not for one that faults. */
typedef void qemu_access_fn(unsigned cpu, uint32_t access, uint64_t address, void *data);

void qemu_plugin_register_vcpu_tb_trans_cb(uint64_t plugin, qemu_translate_fn *translate,
                                           void *data);
void qemu_plugin_register_flush_cb(uint64_t plugin, qemu_simple_fn *flushed, void *data);
/* Soon drops all translations and callbacks, and then calls `done`. */
void qemu_plugin_reset(uint64_t plugin, qemu_simple_fn *done, void *data);

size_t qemu_plugin_tb_n_insns(const struct qemu_plugin_tb *block);
struct qemu_plugin_insn *qemu_plugin_tb_get_insn(const struct qemu_plugin_tb *block, size_t index);
uint64_t qemu_plugin_insn_vaddr(const struct qemu_plugin_insn *insn);
void *qemu_plugin_insn_haddr(const struct qemu_plugin_insn *insn);
size_t qemu_plugin_insn_size(const struct qemu_plugin_insn *insn);
/* Before version 3 it takes only `insn`, and returns its bytes. From then on it copies them. */
const void *qemu_plugin_insn_data(const struct qemu_plugin_insn *insn, void *to, size_t size);

void qemu_plugin_register_vcpu_insn_exec_cb(struct qemu_plugin_insn *insn, qemu_execute_fn *execute,
                                            int registers, void *data);
void qemu_plugin_register_vcpu_mem_cb(struct qemu_plugin_insn *insn, qemu_access_fn *access,
                                      int registers, int accesses, void *data);

bool qemu_plugin_mem_is_store(uint32_t access);
unsigned qemu_plugin_mem_size_shift(uint32_t access);
struct qemu_plugin_hwaddr *qemu_plugin_get_hwaddr(uint32_t access, uint64_t address);
bool qemu_plugin_hwaddr_is_io(const struct qemu_plugin_hwaddr *place);
uint64_t qemu_plugin_hwaddr_phys_addr(const struct qemu_plugin_hwaddr *place);
