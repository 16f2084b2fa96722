# Every setting is explained in docs/settings.md. After a change, run `dvc repro`.
dataset: simulated  # One of the blocks under `datasets`. Downloads go in data/raw/<dataset>/.
forecaster: gst     # One of the blocks under `forecasters`.
init_from: null     # A model folder to fine-tune.
seed: 0
device: auto        # auto, cpu or cuda

datasets:
  simulated:
    people: 4
    train_frames: 120
    eval_frames: 60
    seed: 0
    windows: {lead_in: 4, history: 5, future: 10, train_stride: 1, eval_stride: 5, min_energy_m2: 0}
    clouds: {points: 64, crop_m: 1.6, recentre_beyond_m: 0.4}
  mars:
    subjects: [2, 3, 4]
    train_on: train
    windows: {lead_in: 4, history: 5, future: 10, train_stride: 1, eval_stride: 5, min_energy_m2: 0}
    clouds: {points: 64, crop_m: 1.6, recentre_beyond_m: 0.4}
  mmfi:
    protocol: 1
    split: random
    validation_share: 0.1
    doppler_column: 4
    mirror: false
    windows: {lead_in: 4, history: 5, future: 10, train_stride: 10, eval_stride: 10, min_energy_m2: 0}
    clouds: {points: 64, crop_m: 1.6, recentre_beyond_m: 0.4}
  mmfi_filtered:
    protocol: 1
    split: random
    validation_share: 0.1
    doppler_column: 4
    mirror: false
    windows: {lead_in: 0, history: 5, future: 10, train_stride: 10, eval_stride: 10, min_energy_m2: 0}
    clouds: {points: 128, crop_m: 1.6, recentre_beyond_m: 0.4}
  mmbody:
    validation_share: 0.1
    crop_around: radar
    windows: {lead_in: 3, history: 8, future: 16, train_stride: 2, eval_stride: 2, min_energy_m2: 3}
    clouds: {points: 5000, crop_m: 1.6, recentre_beyond_m: 0.0}
  own:
    rate_hz: 10
    radar_hz: null
    pair_by: auto
    split_by: recording
    validation: null
    test: null
    radar_axes: null
    pose_axes: x,y,z
    height_m: null
    tilt_deg: null
    columns: {}
    doppler_step: null
    windows: {lead_in: 4, history: 5, future: 10, train_stride: 1, eval_stride: 5, min_energy_m2: 0}
    clouds: {points: 64, crop_m: 1.6, recentre_beyond_m: 0.4}

augment:
  {drop_points: 0.7, shift_share: 0.25, shift_m: 0.25, drop_intensity: 0.05, clutter_share: 0.1}

pose:
  network:
    points: 256
    reads: frames
    encoder: {name: pointnet, waves: 32, pooled: 64, width: 96}
    transformer: {layers: 2, heads: 4, head_width: 24, hidden: 192, dropout: 0.0}
    feature_width: 8
    loss: distance
  training:
    {epochs: 20, batch: 64, lr: 0.006, decay: linear, weight_decay: 0.1, clip: 1.0, ema: 0.99,
     optimiser: muon, bfloat16: true, validate_every: 1, max_windows: null}

refine:
  enabled: true
  network:
    {width: 16, blocks: 1, heads: 0, memory: 3, limbs_from: poses, limb_hidden: 64,
     local_points: 0, residual: true, dropout: 0.0}
  training:
    {epochs: 2, batch: 64, lr: 0.003, decay: linear, weight_decay: 0.05, clip: 1.0, ema: 0.99,
     optimiser: muon, bfloat16: true, validate_every: 1, max_windows: null}

fdm:
  enabled: true
  network:
    points: 256
    reads: frames
    encoder: {name: pointnet, waves: 32, pooled: 64, width: 96}
    transformer: {layers: 2, heads: 4, head_width: 24, hidden: 192, dropout: 0.0}
    dct_rows: 3
    feature_width: 32
    lookahead: 6
    loss: distance
  training:
    {epochs: 20, batch: 64, lr: 0.006, decay: linear, weight_decay: 0.1, clip: 1.0, ema: 0.99,
     optimiser: muon, bfloat16: true, validate_every: 1, max_windows: null}

encode: {views: 6, batch: 128}

forecasters:
  gst:
    network:
      dct_rows: 8
      channels: 8
      blocks: 2
      s_transformer: true
      s_heads: 2
      f_heads: 4
      dropout: 0.0
      fusion: {width: 64, isolate_joints: true, joint_features: true, history_noise_m: 0.01}
      diffusion: {objective: velocity, normalise: true, condition_dropout: 0.0}
    training:
      {epochs: 16, batch: 128, lr: 0.004, decay: linear, weight_decay: 0.05, clip: 1.0, ema: 0.99,
       optimiser: muon, bfloat16: true, validate_every: 4, max_windows: null}
    validation_steps: 2
  humanmac:
    network:
      dct_rows: 8
      width: 128
      layers: 3
      heads: 4
      dropout: 0.0
      fusion: {width: 128, isolate_joints: false, joint_features: false, history_noise_m: 0.01}
      diffusion: {objective: velocity, normalise: true, condition_dropout: 0.0}
    training:
      {epochs: 16, batch: 128, lr: 0.004, decay: linear, weight_decay: 0.05, clip: 1.0, ema: 0.99,
       optimiser: muon, bfloat16: true, validate_every: 4, max_windows: null}
    validation_steps: 2

sampler:
  enabled: true
  network:
    {name: proposals, guesses: 10, centre_steps: 1, dct_rows: 6, width: 128, layers: 1, dropout: 0.1,
     history_noise_m: 0.01}
  training:
    {epochs: 8, batch: 128, lr: 0.004, decay: linear, weight_decay: 0.05, clip: 1.0, ema: 0.99,
     optimiser: muon, bfloat16: true, validate_every: 1, max_windows: null}

sampling:
  {steps: 2, completion: false, guess_spread: 1.75, guess_noise: 0.3, guess_temperature: 0.2}

evaluation: {samples: 10, splits: [validation, test]}
