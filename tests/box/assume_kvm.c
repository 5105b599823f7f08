/* Linked into a driver whose VMM is a stand-in, and needs no KVM. */
#include "sandbox/vm/accel.h"

__typeof__(accel_choose) __wrap_accel_choose;

int __wrap_accel_choose(struct blueprint *blueprint, enum accel_kind wanted, struct error *err)
{
    (void)wanted, (void)err;
    blueprint->kvm = true;
    return 0;
}
