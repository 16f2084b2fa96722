description: >
  A few epochs on a tiny simulated dataset, to watch large networks learn. Give it after `paper`.
set:
  datasets.simulated.people: 1
  datasets.simulated.train_frames: 30
  datasets.simulated.eval_frames: 24
  pose.training.epochs: 3
  refine.training.epochs: 2
  refine.training.batch: 4
  fdm.training.epochs: 5
  fdm.training.batch: 4
  forecasters.gst.training.epochs: 30
  forecasters.gst.training.batch: 24
  evaluation.splits: [validation]
