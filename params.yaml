# The settings that people change most. After a change, run `dvc repro`.
#
# There are more, each with a default, and any of them can be added here: see docs/settings.md.
# `mmpred settings` prints all that a run would use, and where each came from.
# `auto` leaves a setting to the dataset, or else to its default.

dataset: simulated  # Or mars, own, mocap, mmpose, mmfi, mmbody, humaneva, h36m: see docs/data.md.
forecaster: gst     # mmPred. Or rd_diff, humanmac, dlow, belfusion, comusion, tcd, spgsn, mlp.
preset: null        # A named set of changes, such as quick or paper, or a list. It beats this file.

history: auto         # The past poses: coarse or refined (from radar), truth, or supplied.
supplied_poses: null  # A table of poses, for `history: supplied`.
samples: auto         # Futures for each window: 10, or 50 on motion capture.
left_out: null        # A subject to keep out of training, and score as a new person.
left_out_actions: null  # Movements to keep out likewise, such as [squat, side_lunge].
init_from: null       # A model folder to fine-tune.
seed: 0
device: auto          # cpu or cuda
parallel:
  processes: 1        # On each machine. With GPUs, each takes one.
  machines: 1

datasets:
  simulated:
    people: 4
  mars:
    subjects: [2, 3, 4]
    train_on: train      # Or validate, to fine-tune on a few minutes.
  mmfi:
    protocol: 1
    split: random        # Or cross-subject, cross-environment.
  own:                   # Your own recordings: see docs/data.md.
    rate_hz: 10          # The model's frame rate.
    split_by: recording  # Or person.
    height_m: null       # The radar's, above the floor.
    tilt_deg: null       # Downwards.

# The recipe that every network shares. A network's own `training`, below, beats it.
training:
  epochs: auto
  minutes: null      # If set, each network trains for this long, whatever its epochs.
  batch: auto        # Windows in a step.
  lr: auto           # The learning rate.
  optimiser: muon    # Or adam.
  decay: linear      # Of the learning rate. Or steps, none.
  ema: 0.99          # The memory of the weights' moving average, which is what is kept.
  bfloat16: true     # Mixed precision, on hardware that has it.

# Random changes to the training windows.
augment:
  clouds:
    drop_points: 0.6   # A window loses up to this share of its points,
    drop_frames: 0.3   # and of its frames.
    ghost_share: 0.25  # The share of windows that get moving echoes.
  motion:
    share: auto        # Of the windows that are mirrored, retimed and given another body.
  blend:
    share: 0.3         # Of the rest, those that are mixed with a similar window.

# TPR (Time-domain Pose Refinement), first half: a coarse pose for each radar frame.
pose:
  network:
    reads: frames                # The whole window at once. Or joints: each frame alone.
    encoder: {name: pointnet}    # Or point_transformer, p4transformer, with `reads: joints`.
    transformer: {layers: 2}
  training: {epochs: 26, lr: 0.008}

# TPR, second half: the refiner.
refine:
  network: {name: recall}        # From remembered poses. Or diffusion, as in the paper.
  training: {epochs: 1, lr: 0.003}

# FDM (Frequency-domain Dominant Motion): the history's slow motion, straight from the radar.
fdm:
  network:
    dct_rows: 3                  # The paper's N2: rows of the discrete cosine transform (DCT).
    encoder: {name: pointnet}
    transformer: {layers: 2}
    lookahead: 10                # Guesses at the future that it makes while training. 0 for none.
  training: {epochs: 20, lr: 0.008}

encode:
  views: 8  # Augmented views of each training window, for the forecaster to learn from.

# Only the chosen forecaster's block is used.
forecasters:
  gst:                   # The Global Skeleton-relational Transformer.
    fdm: true            # Whether it reads FDM.
    sampler: auto        # Its second phase: distilled, proposals or dim. null is the paper's way.
    network:
      dct_rows: auto     # The paper's N1.
      channels: 8
      blocks: 3
    training: {epochs: auto, lr: 0.004}
    sampling: {steps: auto}  # With `sampler: null`. Another number retrains nothing.
  rd_diff:
    sampler: dim         # Its Diversity-Inducing Modulator.
    network: {width: 128, layers: 4, attention: regulated}
    training: {epochs: auto, lr: 0.004}
    sampling: {steps: auto}
  humanmac:
    network: {width: 128, layers: 4}
    training: {epochs: auto, lr: 0.004}
    sampling: {steps: auto}

samplers:
  distilled:                  # The denoiser, trained on to make all the futures in one step.
    network: {guesses: auto}  # Futures that are chosen as a set.
    training: {epochs: 12, lr: 0.008}

evaluation:
  splits: [validation, test]  # While exploring, leave out the test.
