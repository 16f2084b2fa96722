description: One short epoch for every network, to check that a set-up works. Not for results.
set:
  pose.training.epochs: 1
  refine.training.epochs: 1
  fdm.training.epochs: 1
  forecasters.*.training.epochs: 1
  samplers.*.training.epochs: 1
  encode.views: 1
