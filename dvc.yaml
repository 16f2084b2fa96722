# The stage graph. A stage lists exactly the code, data and settings that it uses.
stages:
  manifest:
    cmd: python -m tasks.manifest
    always_changed: true
    params: [init_from]
    outs: [data/manifest.json, data/initial]

  ingest:
    cmd: python -m tasks.ingest
    deps:
      - data/manifest.json
      - tasks/ingest.py
      - tasks/datasets
      - tasks/simulator
      - tasks/captures
      - tasks/data
      - tasks/runtime
      - mmpred_models/core
    params: [dataset, "datasets.${dataset}"]
    outs: [data/ingested]

  window:
    cmd: python -m tasks.window
    deps:
      - data/ingested
      - data/initial
      - tasks/window.py
      - tasks/training/initial.py
      - tasks/data
      - tasks/runtime
      - mmpred_models/core
    params: [dataset, "datasets.${dataset}"]
    outs: [data/windows]

  train_pose:
    cmd: python -m tasks.train_pose
    deps:
      - data/windows
      - data/initial
      - tasks/train_pose.py
      - mmpred_models/tpr/pose.py
      - mmpred_models/cloud_reader.py
      - mmpred_models/encoders/__init__.py
      - mmpred_models/encoders/${pose.network.encoder.name}.py
      - tasks/training
      - tasks/data/frames.py
      - tasks/runtime
      - mmpred_models/core
    params: [seed, device, augment, pose]
    outs: [data/pose]

  train_refine:
    cmd: python -m tasks.train_refine
    deps:
      - data/windows
      - data/pose
      - data/initial
      - tasks/train_refine.py
      - mmpred_models/tpr
      - mmpred_models/diffusion
      - mmpred_models/cloud_reader.py
      - mmpred_models/encoders/__init__.py
      - mmpred_models/encoders/${pose.network.encoder.name}.py
      - tasks/training
      - tasks/data/frames.py
      - tasks/runtime
      - mmpred_models/core
    params: [seed, device, augment, refine]
    outs: [data/refine]

  train_fdm:
    cmd: python -m tasks.train_fdm
    deps:
      - data/windows
      - data/initial
      - tasks/train_fdm.py
      - mmpred_models/fdm.py
      - mmpred_models/cloud_reader.py
      - mmpred_models/encoders/__init__.py
      - mmpred_models/encoders/${fdm.network.encoder.name}.py
      - tasks/training
      - tasks/data/frames.py
      - tasks/runtime
      - mmpred_models/core
    params: [seed, device, augment, fdm]
    outs: [data/fdm]

  encode:
    cmd: python -m tasks.encode
    deps:
      - data/windows
      - data/pose
      - data/refine
      - data/fdm
      - tasks/encode.py
      - mmpred_models/branches.py
      - mmpred_models/tpr
      - mmpred_models/fdm.py
      - mmpred_models/diffusion
      - mmpred_models/cloud_reader.py
      - mmpred_models/encoders
      - tasks/training
      - tasks/data/frames.py
      - tasks/runtime
      - mmpred_models/core
    params: [seed, device, augment, encode]
    outs: [data/encoded]

  train_forecaster:
    cmd: python -m tasks.train_forecaster
    deps:
      - data/windows
      - data/encoded
      - data/initial
      - tasks/train_forecaster.py
      - mmpred_models/forecasters/${forecaster}.py
      - mmpred_models/motion
      - mmpred_models/diffusion
      - tasks/training
      - tasks/data/frames.py
      - tasks/runtime
      - mmpred_models/core
    params: [seed, device, forecaster, "forecasters.${forecaster}"]
    outs: [data/forecaster]

  train_sampler:
    cmd: python -m tasks.train_sampler
    deps:
      - data/windows
      - data/encoded
      - data/forecaster
      - data/initial
      - tasks/train_sampler.py
      - mmpred_models/samplers/${sampler.network.name}.py
      - mmpred_models/forecasters/${forecaster}.py
      - mmpred_models/motion
      - mmpred_models/diffusion
      - tasks/training
      - tasks/data/frames.py
      - tasks/runtime
      - mmpred_models/core
    params: [seed, device, sampler]
    outs: [data/sampler]

  export:
    cmd: python -m tasks.export
    deps:
      - data/windows/spec.json
      - data/pose
      - data/refine
      - data/fdm
      - data/forecaster
      - data/sampler
      - tasks/export.py
      - tasks/runtime
      - mmpred_models
    params: [sampling]
    outs: [data/model]

  evaluate:
    cmd: python -m tasks.evaluate
    deps:
      - data/model
      - data/ingested
      - data/windows/windows.parquet
      - tasks/evaluate.py
      - tasks/data
      - tasks/training/hardware.py
      - tasks/runtime
      - mmpred_models
    params: [seed, device, evaluation]
    outs: [data/evaluation]
    metrics: [metrics.json]

  report:
    cmd: python -m tasks.report
    deps:
      - metrics.json
      - data/evaluation
      - data/model
      - data/ingested
      - data/windows/summary.json
      - data/pose/curve.csv
      - data/refine/curve.csv
      - data/fdm/curve.csv
      - data/forecaster/curve.csv
      - data/sampler/curve.csv
      - tasks/report.py
      - tasks/reporting
      - tasks/data
      - tasks/runtime
      - mmpred_models
    outs: [report.html]

  publish:
    cmd: python -m tasks.publish
    always_changed: true
    deps: [metrics.json, report.html, data/model, data/evaluation]
    outs: [data/published.json: {cache: false}]

plots:
  - data/evaluation/horizon.csv: {x: seconds, y: [best_sample, mean_of_samples, repeat_last_pose]}
  - data/pose/curve.csv: {x: epoch, y: validation, y_label: validation MPJPE (mm)}
  - data/refine/curve.csv: {x: epoch, y: validation, y_label: validation MPJPE (mm)}
  - data/fdm/curve.csv: {x: epoch, y: validation, y_label: validation MPJPE (mm)}
  - data/forecaster/curve.csv: {x: epoch, y: validation, y_label: validation ADE}
  - data/sampler/curve.csv: {x: epoch, y: validation, y_label: validation ADE}
