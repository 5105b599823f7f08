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
  statuses: write

jobs:
  review:
    runs-on: [self-hosted, linux]
    timeout-minutes: 45
    concurrency:
      group: glovebox-${{ inputs.pr || github.ref }}-dispatch
      cancel-in-progress: false
    steps:
      - id: review
        uses: your-org/glovebox/action@main
        with:
          auto: true
          # cache: true  # if each job gets a new runner; see prepare.yml
          anthropic-api-key: ${{ secrets.ANTHROPIC_API_KEY }}
          pr: ${{ inputs.pr }}
          base: ${{ inputs.base }}
          full: ${{ inputs.full }}
      # Keeps the page to read, and the report for `glovebox replay` and `glovebox cost`.
      # On Enterprise Server, use @v3 and remove `overwrite`.
      - if: ${{ !cancelled() && steps.review.outputs.report }}
        uses: actions/upload-artifact@v7
        with:
          name: glovebox-report
          path: |
            ${{ steps.review.outputs.report }}
            ${{ steps.review.outputs.html }}
          overwrite: true
