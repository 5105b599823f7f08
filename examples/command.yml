# Obeys `/glovebox review`, `full`, `ask`, `dismiss`, `pause` and `resume` from people with write
# permission, and answers their replies in a finding's thread.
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
  statuses: write

jobs:
  obey:
    # Glovebox checks the commenter's permission itself. This only saves a runner. Do not filter on
    # `author_association`, which is NONE for some members of a private organisation.
    if: >-
      (github.event.issue.pull_request || github.event.pull_request) &&
      (startsWith(github.event.comment.body, '/glovebox') ||
      (github.event.comment.in_reply_to_id && github.event.comment.user.type != 'Bot' &&
      github.event.pull_request.head.repo.full_name == github.repository))
    runs-on: [self-hosted, linux]
    timeout-minutes: 45
    # Each command has a group of its own. In a shared one, GitHub would cancel a waiting command
    # when the next arrives, and a push would cancel a running one.
    concurrency:
      group: glovebox-comment-${{ github.event.comment.id }}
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
