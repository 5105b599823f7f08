# Obeys `/glovebox review`, `full`, `ask` and `dismiss` from people with write permission.
# This is the way to review forks: a comment in the conversation runs the default branch's workflow.
name: Glovebox commands

on:
  issue_comment:
    types: [created]
  # For commands in a review thread. On a fork's pull request this trigger gets no secrets and a
  # read-only token, so there, give commands in the conversation.
  pull_request_review_comment:
    types: [created]

permissions:
  contents: read
  issues: read
  pull-requests: write

jobs:
  obey:
    # Glovebox checks the commenter's permission itself. This only saves a runner.
    if: >-
      (github.event.issue.pull_request || github.event.pull_request) &&
      startsWith(github.event.comment.body, '/glovebox') &&
      github.event.comment.author_association != 'NONE'
    runs-on: [self-hosted, linux]
    timeout-minutes: 45
    # Whatever edits the summary takes turns. A question waits for nothing.
    concurrency:
      group: >-
        glovebox-${{ github.event.issue.number || github.event.pull_request.number }}-${{
        startsWith(github.event.comment.body, '/glovebox ask') && github.event.comment.id || 'review' }}
      cancel-in-progress: false
    steps:
      - uses: your-org/glovebox/action@main
        with:
          auto: true
          anthropic-api-key: ${{ secrets.ANTHROPIC_API_KEY }}
