# Reviews on request: a pull request by number, or the chosen branch.
name: Glovebox on request

on:
  workflow_dispatch:
    inputs:
      pr:
        description: Pull request number. Empty takes the branch's own, if it has one.
      base:
        description: For a branch with no pull request, what to compare it with.
      full:
        description: Review every file again.
        type: boolean

permissions:
  contents: read
  issues: read
  pull-requests: write

jobs:
  review:
    runs-on: [self-hosted, linux]
    timeout-minutes: 45
    concurrency:
      group: glovebox-${{ inputs.pr || github.ref }}-review
      cancel-in-progress: false
    steps:
      - uses: your-org/glovebox/action@main
        with:
          auto: true
          anthropic-api-key: ${{ secrets.ANTHROPIC_API_KEY }}
          pr: ${{ inputs.pr }}
          base: ${{ inputs.base }}
          full: ${{ inputs.full }}
