/* Whether the jailed VMM can open KVM's device, and what to do if it cannot. */
#pragma once

#include "base/memory.h"

#include <sys/types.h>

/* A new string with the obstacle and its remedy, or NULL if there is none. `root` is "" except in
 * tests. `user` is the runner's, and `can_open` says whether that user may use the device. */
char *kvm_device_obstacle(const char *root, uid_t user, bool can_open);
