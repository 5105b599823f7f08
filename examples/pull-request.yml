# Reviews every pull request from a branch of this repository.
name: Glovebox

on:
  pull_request:
    # `edited` is the only event for a change of the base branch, which changes the diff.
    types: [opened, synchronize, reopened, ready_for_review, edited]
  # A merge queue waits for the required check on its own commit. This calls no model.
  merge_group:

permissions:
  contents: read
  issues: read
  pull-requests: write
  statuses: write

jobs:
  review:
    # This saves a runner, and is no defence: a fork can edit it. See command.yml for forks.
    if: >-
      github.event_name == 'merge_group' ||
      github.event.pull_request.head.repo.full_name == github.repository
    runs-on: [self-hosted, linux]
    timeout-minutes: 45
    concurrency:
      group: glovebox-${{ github.event.pull_request.number || github.sha }}-review
      # Only a push or a new base makes a running review useless. An edit or a re-run waits for it.
      cancel-in-progress: >-
        ${{ github.run_attempt == 1 &&
        (github.event.action == 'synchronize' || github.event.changes.base.ref.from != '') }}
    steps:
      - id: review
        uses: your-org/glovebox/action@main
        with:
          auto: true
          # cache: true  # if each job gets a new runner; see prepare.yml
          anthropic-api-key: ${{ secrets.ANTHROPIC_API_KEY }}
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
