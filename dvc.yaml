# The stage graph. `manifest` resolves the settings, and writes a plan for each stage: the settings
# and the code that it uses. So a change reruns only the stages that it reaches.
stages:
  manifest:
    cmd: python -m tasks.manifest
    always_changed: true
    meta: {graph: 2}
    params:
      - params.yaml:
    outs:
      - data/manifest.json
      - data/initial
      - data/supplied.parquet
      - data/plans
      - data/motion.json
      - data/unlabelled.json

  ingest:
    cmd: python -m tasks.ingest
    deps: [data/plans/ingest.json, data/manifest.json]
    outs: [data/ingested]

  # With `pretraining`, as in the preset general. Neither reads the dataset, so studies share them.
  simulate:
    cmd: python -m tasks.simulate
    deps: [data/plans/simulate.json, data/motion.json]
    outs: [data/library]

  pretrain:
    cmd: python -m tasks.pretrain
    deps: [data/plans/pretrain.json, data/library]
    outs: [data/pretrained, data/effort/pretraining.json]

  window:
    cmd: python -m tasks.window
    deps:
      - data/plans/window.json
      - data/ingested
      - data/initial
      - data/supplied.parquet
      - data/library
      - data/unlabelled.json
    outs: [data/windows]

  train_pose:
    cmd: python -m tasks.train_pose
    deps:
      - data/plans/train_pose.json
      - data/windows
      - data/initial
      - data/library
      - data/pretrained
    outs: [data/pose, data/effort/pose.json]

  train_refine:
    cmd: python -m tasks.train_refine
    deps:
      - data/plans/train_refine.json
      - data/windows
      - data/pose
      - data/initial
      - data/library
      - data/pretrained
    outs: [data/refine, data/effort/refine.json]

  train_fdm:
    cmd: python -m tasks.train_fdm
    deps:
      - data/plans/train_fdm.json
      - data/windows
      - data/initial
      - data/library
      - data/pretrained
    outs: [data/fdm, data/effort/fdm.json]

  encode:
    cmd: python -m tasks.encode
    deps: [data/plans/encode.json, data/windows, data/library, data/pose, data/refine, data/fdm]
    outs: [data/encoded]

  train_forecaster:
    cmd: python -m tasks.train_forecaster
    deps:
      - data/plans/train_forecaster.json
      - data/windows
      - data/encoded
      - data/initial
      - data/library
      - data/pretrained
    outs: [data/forecaster, data/effort/forecaster.json]

  train_sampler:
    cmd: python -m tasks.train_sampler
    deps:
      - data/plans/train_sampler.json
      - data/windows
      - data/encoded
      - data/forecaster
      - data/initial
      - data/library
      - data/pretrained
    outs: [data/sampler, data/effort/sampler.json]

  export:
    cmd: python -m tasks.export
    deps:
      - data/plans/export.json
      - data/windows
      - data/library
      - data/encoded
      - data/pose
      - data/refine
      - data/fdm
      - data/forecaster
      - data/sampler
    outs: [data/model]

  evaluate:
    cmd: python -m tasks.evaluate
    deps:
      - data/plans/evaluate.json
      - data/model
      - data/ingested
      - data/windows/windows.parquet
      - data/windows/supplied.npy
      - data/effort
    outs: [data/evaluation, metrics.json]
    metrics: [data/headline.json]

  report:
    cmd: python -m tasks.report
    deps:
      - data/plans/report.json
      - metrics.json
      - data/evaluation
      - data/model
      - data/ingested
      - data/windows/summary.json
      - data/windows/supplied.npy
      - data/pose/curve.csv
      - data/refine/curve.csv
      - data/fdm/curve.csv
      - data/forecaster/curve.csv
      - data/sampler/curve.csv
    outs: [report.html]

  publish:
    cmd: python -m tasks.publish
    always_changed: true
    deps: [data/plans/publish.json, metrics.json, report.html, data/model, data/evaluation]
    outs: [data/published.json: {cache: false}]

plots:
  - data/evaluation/horizon.csv: {x: seconds, y: [best_sample, mean_of_samples, repeat_last_pose]}
  - data/pose/curve.csv: {x: epoch, y: validation, y_label: validation MPJPE (mm)}
  - data/refine/curve.csv: {x: epoch, y: validation, y_label: validation MPJPE (mm)}
  - data/fdm/curve.csv: {x: epoch, y: validation, y_label: validation MPJPE (mm)}
  - data/forecaster/curve.csv: {x: epoch, y: validation, y_label: validation ADE}
  - data/sampler/curve.csv: {x: epoch, y: validation, y_label: validation ADE}
