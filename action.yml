name: gpu-record
description: Run a GPU benchmark under gpu-record, and say whether its result can be trusted.
branding:
  icon: activity
  color: green

inputs:
  run:
    description: The command, as bash.
    required: true
  name:
    description: The artifact's name. By default `gpu-record`, with the job and the leg in a matrix.
    default: ""
  interval:
    description: Time between samples.
    default: 1s
  options:
    description: More options for recording, between spaces, such as `--gpu 0 --wait-idle 1m`.
    default: ""
  phase:
    description: Judge only this phase.
    default: ""
  check:
    description: Set to true to fail the job unless `gpu-record check` passes.
    default: "false"
  check-options:
    description: Options for the check, between spaces, such as `--fail-on suspect`.
    default: ""
  retry:
    description: Run the command again, at most this often, if the machine spoiled it. It implies the check.
    default: "0"
  baseline:
    description: A folder of earlier recordings. The comparison with them goes on the job's page.
    default: ""
  compare-options:
    description: Options for the comparison, between spaces, such as `--fail-on regression`.
    default: ""
  upload:
    description: Set to false to upload nothing, as on GitHub Enterprise Server.
    default: "true"

outputs:
  verdict:
    description: clean, unknown, suspect or invalid.
    value: ${{ steps.publish.outputs.verdict }}
  folder:
    description: Where run.jsonl, report.html and summary.json are, and the recordings of earlier attempts.
    value: ${{ steps.prepare.outputs.folder }}

runs:
  using: composite
  steps:
    - id: prepare
      shell: bash
      run: exec "$GITHUB_ACTION_PATH/scripts/action" prepare
      env:
        INPUT_NAME: ${{ inputs.name }}
        MATRIX_LEG: ${{ strategy.job-index }}
        MATRIX_LEGS: ${{ strategy.job-total }}
    - id: record
      shell: bash
      run: exec "$GITHUB_ACTION_PATH/scripts/action" record
      env:
        GPU_RECORD_FOLDER: ${{ steps.prepare.outputs.folder }}
        INPUT_RUN: ${{ inputs.run }}
        INPUT_INTERVAL: ${{ inputs.interval }}
        INPUT_OPTIONS: ${{ inputs.options }}
        INPUT_RETRY: ${{ inputs.retry }}
        INPUT_PHASE: ${{ inputs.phase }}
        INPUT_CHECK_OPTIONS: ${{ inputs.check-options }}
    - id: publish
      if: always() && steps.prepare.outcome == 'success'
      shell: bash
      run: exec "$GITHUB_ACTION_PATH/scripts/action" publish
      env:
        GPU_RECORD_FOLDER: ${{ steps.prepare.outputs.folder }}
        INPUT_PHASE: ${{ inputs.phase }}
        INPUT_CHECK_OPTIONS: ${{ inputs.check-options }}
    # Neither of these depends on an upload, or on the other.
    - id: check
      if: ${{ !cancelled() && steps.record.outcome == 'success' && inputs.check == 'true' }}
      shell: bash
      run: exec "$GITHUB_ACTION_PATH/scripts/action" check
      env:
        GPU_RECORD_FOLDER: ${{ steps.prepare.outputs.folder }}
        INPUT_PHASE: ${{ inputs.phase }}
        INPUT_CHECK_OPTIONS: ${{ inputs.check-options }}
    - id: compare
      if: ${{ !cancelled() && steps.record.outcome == 'success' && inputs.baseline != '' }}
      shell: bash
      run: exec "$GITHUB_ACTION_PATH/scripts/action" compare
      env:
        GPU_RECORD_FOLDER: ${{ steps.prepare.outputs.folder }}
        INPUT_PHASE: ${{ inputs.phase }}
        INPUT_BASELINE: ${{ inputs.baseline }}
        INPUT_COMPARE_OPTIONS: ${{ inputs.compare-options }}
    - id: upload
      if: always() && steps.prepare.outcome == 'success' && inputs.upload == 'true'
      continue-on-error: true
      uses: actions/upload-artifact@v6
      with:
        name: ${{ steps.prepare.outputs.artifact }}
        path: ${{ steps.prepare.outputs.folder }}
    # Another job or step of this run may have used that name.
    - if: always() && steps.upload.outcome == 'failure'
      uses: actions/upload-artifact@v6
      with:
        name: ${{ steps.prepare.outputs.unique-artifact }}
        path: ${{ steps.prepare.outputs.folder }}
