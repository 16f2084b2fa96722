description: >
  mmPred as published, at the sizes of the authors' release; on motion capture, RD-Diff at its
  supplement's. The full recipe takes weeks on a CPU.
set:
  dataset_defaults: false

  augment.clouds:
    {drop_points: 0.0, drop_frames: 0.0, jitter_m: 0.0, shift_share: 0.0, shift_m: 0.0,
     drop_intensity: 0.0, clutter_share: 0.0, ghost_share: 0.0}
  augment.motion.share: 0.0
  augment.blend.share: 0.0

  pose.network:
    points: 150
    reads: joints
    encoder:
      {name: point_transformer, widths: [32, 64, 128, 256, 512], inner: 128,
       neighbours: 16, merge_frames: true}
    transformer: {layers: 5, heads: 4, head_width: 128, hidden: 256, dropout: 0.0}
    feature_width: 32
    loss: squared
  pose.training:
    {epochs: 100, batch: 4, lr: 0.0001, decay: none, weight_decay: 0.0, clip: 1.0, ema: 0.0,
     optimiser: adam, bfloat16: true, validate_every: 1, validation_windows: 2000,
     minutes: null, max_windows: null}

  history: refined
  refine.network:
    {name: diffusion, width: 96, blocks: 5, heads: 4, memory: 8, limbs_from: poses,
     limb_hidden: 1024, local_points: 0, residual: false, dropout: 0.25}
  refine.training:
    {epochs: 100, batch: 24, lr: 0.00002, decay: none, weight_decay: 0.0, clip: 1.0, ema: 0.0,
     optimiser: adam, bfloat16: true, validate_every: 1, validation_windows: 2000,
     minutes: null, max_windows: null}

  fdm.network:
    points: 100
    reads: joints
    encoder:
      {name: point_transformer, widths: [32, 64, 128, 256, 512], inner: 128,
       neighbours: 16, merge_frames: false}
    transformer: {layers: 5, heads: 4, head_width: 128, hidden: 256, dropout: 0.1}
    dct_rows: 3
    feature_width: 32
    lookahead: 0
    loss: squared
  fdm.training:
    {epochs: 500, batch: 16, lr: 0.0001, decay: steps, weight_decay: 0.0, clip: null, ema: 0.995,
     optimiser: adam, bfloat16: true, validate_every: 1, validation_windows: 2000,
     minutes: null, max_windows: null}

  encode: {views: 0, batch: 4}
  finish: {rigidity: 0.0, scatter: 0.0}

  forecaster: gst
  forecasters.gst:
    fdm: true
    sampler: null
    augment: {history_noise_m: 0.1}
    plan: {steps: 100, inpaint: before}
    network:
      dct_rows: 10
      channels: 32
      blocks: 4
      s_transformer: true
      seeded: false
      s_heads: 8
      f_heads: 4
      dropout: 0.2
      fusion: {width: 512, isolate_joints: true, joint_features: true, joint_embedding: false}
      diffusion: {objective: noise, normalise: false, condition_dropout: 0.2}
    training:
      {epochs: 500, batch: 64, lr: 0.0003, decay: steps, weight_decay: 0.0, clip: null, ema: 0.995,
       optimiser: adam, bfloat16: true, validate_every: 10, validation_windows: 2000,
       minutes: null, max_windows: null}
  forecasters.humanmac:
    fdm: false
    sampler: null
    plan: {steps: 100, inpaint: after}
    network:
      dct_rows: 10
      width: 512
      layers: 8
      heads: 8
      dropout: 0.2
      fusion: {width: 512, isolate_joints: false, joint_features: false}
      diffusion: {objective: noise, normalise: false, condition_dropout: 0.2}
    training:
      {epochs: 500, batch: 64, lr: 0.0003, decay: steps, weight_decay: 0.0, clip: null, ema: 0.995,
       optimiser: adam, bfloat16: true, validate_every: 10, validation_windows: 2000,
       minutes: null, max_windows: null}

  forecasters.rd_diff.network.dct_rows: 10
  forecasters.rd_diff.network.width: 256
  forecasters.rd_diff.network.layers: 8
  forecasters.rd_diff.network.heads: 8
  forecasters.rd_diff.network.fusion.width: 256
  forecasters.rd_diff.network.diffusion:
    {objective: noise, normalise: false, condition_dropout: 0.0}
  forecasters.rd_diff.plan.steps: 100
  forecasters.rd_diff.plan.inpaint: after
  samplers.dim.network.width: 256
  samplers.dim.network.layers: 4
  samplers.dim.network.hidden_above: 0.9
  samplers.dim.network.training_steps: 10

by_dataset:
  h36m: &motion_capture
    history: truth
    forecaster: rd_diff
    forecasters.humanmac.network.dct_rows: 20
    forecasters.rd_diff.network.dct_rows: 20
    datasets.h36m.windows.face_forward: false
    augment.motion:
      {share: 0.5, mirror: true, turn: true, tempo: 0.0, tempo_change: 0.0, step_m: 0.0, size: 0.0,
       build: 0.0, posture: 0.0, stance: 0.0, reach: 0.0}
  humaneva:
    <<: *motion_capture
    forecasters.humanmac.network.dct_rows: 10
    forecasters.humanmac.network.layers: 4
    forecasters.humanmac.network.diffusion.condition_dropout: 0.0
    forecasters.humanmac.plan.unconditioned: 0.5
    forecasters.rd_diff.network.layers: 4
    datasets.humaneva.windows.face_forward: false
  mmfi: {datasets.mmfi.clouds.points: 150, datasets.mmfi.clouds.crop_m: null}
  mmbody:
    pose.network.points: 5000
    fdm.network.points: 5000
    pose.network.encoder: &dense
      {name: p4transformer, anchors: 156, neighbours: 32, radius_m: 0.1, width: 1024}
    pose.network.transformer: {layers: 10, heads: 8, head_width: 256, hidden: 2048, dropout: 0.0}
    pose.network.feature_width: 64
    pose.training.batch: 2
    refine.network.memory: 6
    refine.network.limbs_from: features
    refine.network.local_points: 50
    refine.training.batch: 16
    fdm.network.encoder: *dense
    fdm.network.transformer: {layers: 10, heads: 8, head_width: 256, hidden: 2048, dropout: 0.2}
    fdm.network.dct_rows: 4
    fdm.network.feature_width: 64
    fdm.training.epochs: 1000
    forecasters.gst.training.batch: 128
