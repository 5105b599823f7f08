# Spreads one review over four runners. The jobs that run the pull request's code cannot write.
# Enterprise Server refuses these versions of the artifact actions. There, use @v3, and remove
# `overwrite` and `pattern`.
name: Glovebox

on:
  pull_request:
    # `edited` is the only event for a change of the base branch, which changes the diff.
    types: [opened, synchronize, reopened, ready_for_review, edited]
  # A merge queue waits for the required check on its own commit. This calls no model.
  merge_group:

permissions: {}

concurrency:
  group: glovebox-${{ github.event.pull_request.number || github.sha }}-review
  # Only a push or a new base makes a running review useless. An edit or a re-run waits for it.
  cancel-in-progress: >-
    ${{ github.run_attempt == 1 &&
    (github.event.action == 'synchronize' || github.event.changes.base.ref.from != '') }}

jobs:
  shard:
    if: github.event.pull_request.head.repo.full_name == github.repository
    runs-on: [self-hosted, linux]
    timeout-minutes: 45
    permissions:
      contents: read
      issues: read
      pull-requests: read
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2, 3, 4]
    steps:
      - id: review
        uses: your-org/glovebox/action@main
        with:
          auto: true
          anthropic-api-key: ${{ secrets.ANTHROPIC_API_KEY }}
          shard: ${{ matrix.shard }}/${{ strategy.job-total }}
      - if: ${{ !cancelled() && steps.review.outputs.report }}
        uses: actions/upload-artifact@v7
        with:
          name: glovebox-shard-${{ matrix.shard }}
          path: ${{ steps.review.outputs.report }}
          overwrite: true
          retention-days: 7

  publish:
    needs: shard
    # A shard that failed makes the review partial, and the others' findings are still posted.
    if: ${{ !cancelled() && needs.shard.result != 'skipped' }}
    runs-on: [self-hosted, linux]
    timeout-minutes: 15
    permissions:
      contents: read
      pull-requests: write
      statuses: write
    steps:
      - uses: actions/download-artifact@v8
        with:
          pattern: glovebox-shard-*
          path: ${{ runner.temp }}/reports
      - id: review
        uses: your-org/glovebox/action@main
        with:
          publish: ${{ runner.temp }}/reports
      # Keeps the page to read, and the report for `glovebox replay` and `glovebox cost`.
      - if: ${{ !cancelled() && steps.review.outputs.report }}
        uses: actions/upload-artifact@v7
        with:
          name: glovebox-report
          path: |
            ${{ steps.review.outputs.report }}
            ${{ steps.review.outputs.html }}
          overwrite: true

  queue:
    if: github.event_name == 'merge_group'
    runs-on: [self-hosted, linux]
    timeout-minutes: 45
    permissions:
      contents: read
      pull-requests: read
      statuses: write
    steps:
      - uses: your-org/glovebox/action@main
        with:
          auto: true
