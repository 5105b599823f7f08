/* Loads the initramfs's optional kernel modules (wire/modules.h) when something needs them. */
#pragma once

#include "base/error.h"

/* Makes this program the kernel's and the shell's `modprobe`. */
MUST_CHECK int modprobe_install(struct error *err);
/* This program's main when it is started under that name. */
int modprobe_main(int argc, char **argv);
