description: Leave one subject out, for each subject, and score the model on that person.
variants: each subject left out
columns:
  [ade, fde, blind_ade, blind_fde, history_mpjpe_mm, likeliest_mpjpe_mm, energy_score,
   region_radius_mm, region_coverage_pct, plausible_pct]
