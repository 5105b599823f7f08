/* The names and VM settings that depend on the processor's architecture. A guest's is always the
 * host's. */
#pragma once

#include "base/memory.h"

#if defined(__x86_64__)

#define ARCH_DEBIAN "amd64" /* also OCI's name */
#define ARCH_GNU "x86_64"
#define ARCH_LOADER "/lib64/ld-linux-x86-64.so.2"
/* The kernel's disk probe through the firmware (edd) hangs in SeaBIOS 1.16.3. */
#define ARCH_KERNEL_ARGUMENTS "pci=off edd=off"
#define ARCH_FIRECRACKER_ARGUMENTS "console=ttyS0 reboot=k"

#define ARCH_QEMU_PACKAGE "qemu-system-x86"
#define ARCH_QEMU_MACHINE "microvm,rtc=on"
#define ARCH_QEMU_ARGUMENTS "console=ttyS0 reboot=t"
#define ARCH_QEMU_EMULATION_ARGUMENTS "no_timer_check tsc=reliable"
#define ARCH_QEMU_KVM_CPU "host,-vmx,-svm" /* no nested VMs */
/* x86-64-v2, which current programs assume, and no more. */
#define ARCH_QEMU_EMULATED_CPU "Westmere,check=off"

#else
#error "Glovebox runs on x86-64 only"
#endif

/* A new string that tells this model of processor from others. */
NEVER_NULL char *arch_processor_model(void);
/* A new string: kernel arguments for an emulated guest that depend on this host's clock. */
NEVER_NULL char *arch_emulated_clock_arguments(void);
/* Where a guest's physical address lies in the VMM's memory file, or -1. */
int64_t arch_memory_offset(int64_t address);
