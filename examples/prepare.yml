# Keeps the default branch's results and build caches, so that reviews are quick.
name: Glovebox baseline

on:
  push:
    branches: [main]
  schedule:
    # The baseline expires after a week.
    - cron: "17 3 * * *"

permissions:
  contents: read

jobs:
  prepare:
    runs-on: [self-hosted, linux]
    timeout-minutes: 130
    # Each run takes the newest commit, so one that waits is enough.
    concurrency: glovebox-prepare
    steps:
      - uses: your-org/glovebox/action@main
        with:
          prepare: true
          # Give it the same `auto` and `config` as the review.
          auto: true
          # If each job gets a new runner, set this here and in the reviews' workflows. The baseline
          # then goes to Actions' cache.
          # cache: true
