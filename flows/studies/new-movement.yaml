description: Leave families of MARS's movements out, and score the model on those movements.
set: {dataset: mars}
variants:
  squats-and-side-lunges: {left_out_actions: [squat, side_lunge]}
  arms: {left_out_actions: [arms]}
  front-lunges: {left_out_actions: [front_lunge]}
  arm-and-leg: {left_out_actions: [arm_and_leg]}
columns:
  [history_mpjpe_mm, ade, fde, blind_ade, region_radius_mm, region_coverage_pct, unfamiliar_pct]
