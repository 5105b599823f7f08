# ../action.yml copies this into the workspace, and uses it from there. A runner fetches every
# action that another one names, whatever its `if` says. So naming actions/cache there would fail
# each job on a server that lacks it, or under a policy that forbids it, even without `cache`.
name: Glovebox's baseline in Actions' cache
description: Restores or saves one file. Only Glovebox's own action uses this.

inputs:
  save:
    description: "`true` saves, and anything else restores."
  id:
    description: The workflow's.

runs:
  using: composite
  steps:
    # The path is part of an entry's identity, so it is relative: runners' folders differ.
    - if: inputs.save != 'true'
      uses: actions/cache/restore@27d5ce7f107fe9357f9df03efb73ab90386fccae # v5.0.5
      with:
        path: .glovebox-cache/baseline.tar
        key: glovebox-baseline/${{ runner.arch }}/${{ inputs.id }}/
        restore-keys: |
          glovebox-baseline/${{ runner.arch }}/${{ inputs.id }}/
          glovebox-baseline/${{ runner.arch }}/
    # An entry cannot be replaced, so each has a key of its own, and the newest is restored.
    - if: inputs.save == 'true'
      uses: actions/cache/save@27d5ce7f107fe9357f9df03efb73ab90386fccae # v5.0.5
      with:
        path: .glovebox-cache/baseline.tar
        key: glovebox-baseline/${{ runner.arch }}/${{ inputs.id }}/${{ github.run_id }}-${{ github.run_attempt }}
