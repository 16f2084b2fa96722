description: >
  Faults that stand in for rain, smoke and occlusion, added to the scored frames only. One model is
  trained. For another method, add -S forecaster=NAME.
variants:
  clean: {}
  half-the-points: {evaluation.damage.drop_points: 0.5}
  a-fifth-of-the-points: {evaluation.damage.drop_points: 0.8}
  ten-ghosts: {evaluation.damage.ghost_points: 10}
  hidden-arm: {evaluation.damage.hidden_limb: left_arm}
  lost-frames: {evaluation.damage.lost_frames: 0.3}
columns: [ade, fde, history_mpjpe_mm, region_coverage_pct, plausible_pct]
