/* The inside of a sandbox, for the code in sandbox/ that builds on it. All of these lend. */
#pragma once

#include "base/digest.h"
#include "sandbox/gate/gate.h"
#include "sandbox/sandbox.h"

/* A sandbox with the VMs of `model`, which must outlive it, but none of the user's environment,
 * and a sealed gate of its own (gate_options.canary_port). */
MUST_CHECK int sandbox_open_sealed(struct sandbox **out, struct sandbox *model,
                                   const struct network_policy *policy, int canary_port,
                                   struct error *err);

/* Of the VMM and how it is started, the acceleration, kernel, image, agent, jail and gate. */
struct digest sandbox_identity(const struct sandbox *sandbox);
struct gate *sandbox_gate(struct sandbox *sandbox);
const struct workdir *sandbox_workdir(const struct sandbox *sandbox);
const struct blueprint *sandbox_blueprint(const struct sandbox *sandbox);
/* Only `snapshot` and `env` apply to a sealed one. */
const struct sandbox_options *sandbox_options(const struct sandbox *sandbox);

/* The host's files behind the read-only drives. */
const char *sandbox_image_path(const struct sandbox *sandbox);
const char *drive_path(const struct drive *drive);
/* Read-only. */
int drive_fd(const struct drive *drive);
/* Read-only: the one that it is stacked on, or -1. */
int drive_lower_fd(const struct drive *drive);
bool drive_is_finished(const struct drive *drive);
/* Read-only. */
int layer_fd(const struct layer *layer);
