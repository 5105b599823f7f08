name: Glovebox
description: Reviews a pull request by running it in a disposable microVM, and posts findings with their evidence.
branding:
  icon: box
  color: blue

inputs:
  model:
    description: PREFIX/NAME, several of them for a jury, or `none` to run only the checks. By default, the key that is set decides.
  fallback-model:
    description: PREFIX/NAME of a model that takes over after a refusal or an outage.
  effort:
    description: How hard the model thinks, `low`, `medium`, `high` or `max`. By default, the setting `review.effort` decides.
  auto:
    description: "`true` detects the project, installs its tools and dependencies, and runs its tests. It lets the VM download from the hosts that the default branch's dependencies come from."
    default: "false"
  prepare:
    description: "`true` reviews nothing, and instead runs the default branch, so that later reviews on this runner are quick."
    default: "false"
  cache:
    description: "`true` keeps the baseline in Actions' cache, for runners that get a new disk for each job. A `prepare` job saves it, and the others restore it."
    default: "false"
  github-token:
    description: "Needs `contents: read` and `pull-requests: write`, and `statuses: write` for the required check."
    default: ${{ github.token }}
  bundle-token:
    description: Reads the releases of a private copy of this action, to download its bundle. By default, `github-token` is tried.
  anthropic-api-key:
    description: For `anthropic/` models.
  openai-api-key:
    description: For `openai/` models.
  compatible-base-url:
    description: For `compatible/` models, a Chat Completions server. Ends in `/v1`.
  compatible-api-key:
    description: For that server, if it needs one.
  pr:
    description: The number of the pull request to review. By default, the event decides.
  base:
    description: What a branch with no pull request is compared with. By default, the default branch.
  config:
    description: Settings as YAML text, laid over `.github/glovebox.yml`.
  full:
    description: "`true` reviews every file again."
    default: "false"
  shard:
    description: I/N reviews that share of the change and posts nothing.
  publish:
    description: A folder of the shards' reports, to merge and post instead of reviewing.
  id:
    description: Tells the comments of two workflows apart.

outputs:
  status:
    description: "`complete`, `partial`, `failed` or `skipped`."
    value: ${{ steps.glovebox.outputs.status }}
  verdict:
    description: "`clean`, `findings` or `inconclusive`. Only `clean` earns a green tick."
    value: ${{ steps.glovebox.outputs.verdict }}
  findings:
    description: The number of open findings.
    value: ${{ steps.glovebox.outputs.findings }}
  cost-usd:
    description: What the models cost. Empty if a price is unknown.
    value: ${{ steps.glovebox.outputs.cost-usd }}
  report:
    description: The path of the JSON report.
    value: ${{ steps.glovebox.outputs.report }}
  sarif:
    description: The path of the SARIF file.
    value: ${{ steps.glovebox.outputs.sarif }}
  html:
    description: The path of the report as one web page, with the diff and everything that was run.
    value: ${{ steps.glovebox.outputs.html }}

runs:
  using: composite
  steps:
    # The folder is made anew, as a checkout may have brought one.
    - id: cache
      if: inputs.cache == 'true' && inputs.publish == ''
      shell: bash
      run: rm -rf .glovebox-cache && cp -r "$GITHUB_ACTION_PATH/cache" .glovebox-cache
    - if: steps.cache.outcome == 'success'
      uses: ./.glovebox-cache
      with:
        id: ${{ inputs.id }}
    - id: glovebox
      shell: bash
      # A cancellation signals only the step's first process, hence exec.
      run: exec bash "$GITHUB_ACTION_PATH/run"
      env:
        INPUT_MODEL: ${{ inputs.model }}
        INPUT_EFFORT: ${{ inputs.effort }}
        INPUT_FALLBACK_MODEL: ${{ inputs.fallback-model }}
        INPUT_AUTO: ${{ inputs.auto }}
        INPUT_PREPARE: ${{ inputs.prepare }}
        INPUT_CACHE: ${{ inputs.cache }}
        INPUT_GITHUB_TOKEN: ${{ inputs.github-token }}
        INPUT_BUNDLE_TOKEN: ${{ inputs.bundle-token }}
        ACTION_REPOSITORY: ${{ github.action_repository }}
        INPUT_ANTHROPIC_API_KEY: ${{ inputs.anthropic-api-key }}
        INPUT_OPENAI_API_KEY: ${{ inputs.openai-api-key }}
        INPUT_COMPATIBLE_BASE_URL: ${{ inputs.compatible-base-url }}
        INPUT_COMPATIBLE_API_KEY: ${{ inputs.compatible-api-key }}
        INPUT_PR: ${{ inputs.pr }}
        INPUT_BASE: ${{ inputs.base }}
        INPUT_CONFIG: ${{ inputs.config }}
        INPUT_FULL: ${{ inputs.full }}
        INPUT_SHARD: ${{ inputs.shard }}
        INPUT_PUBLISH: ${{ inputs.publish }}
        INPUT_ID: ${{ inputs.id }}
    # A default branch whose tests fail has a baseline too.
    - if: ${{ !cancelled() && steps.glovebox.outputs.saves == 'true' }}
      uses: ./.glovebox-cache
      with:
        save: true
        id: ${{ inputs.id }}
    - if: always() && steps.cache.outcome == 'success'
      shell: bash
      run: rm -rf .glovebox-cache
