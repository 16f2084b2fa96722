"""What results are called wherever people read them."""

from collections.abc import Container
from pathlib import Path
from typing import NamedTuple

LOWER, HIGHER = "lower", "higher"
REFERENCE = "(for reference)"
"""For figures that describe the data or a baseline, and do not judge the model."""


class Label(NamedTuple):
    full: str
    short: str
    decimals: int
    better: str = LOWER


METRICS = {
    "ade": Label("ADE", "ADE", 4),
    "fde": Label("FDE", "FDE", 4),
    "mmade": Label("MMADE", "MMADE", 4),
    "mmfde": Label("MMFDE", "MMFDE", 4),
    "mean_ade": Label("ADE of the samples' mean", "Mean's ADE", 4),
    "sample_ade": Label("The samples' own ADEs, averaged", "Samples' ADE", 4),
    "history_mpjpe_mm": Label("History MPJPE (mm)", "History mm", 1),
    "future_mpjpe_mm": Label("Mean future's MPJPE (mm)", "Mean mm", 1),
    "likeliest_mpjpe_mm": Label("Likeliest future's MPJPE (mm)", "Likeliest mm", 1),
    "apd": Label("APD", "APD", 3, "higher, at the same ADE"),
    "plausible_apd": Label("APD of the plausible futures", "Plausible APD", 3, HIGHER),
    "plausible_pct": Label("Plausible futures (%)", "Plausible %", 1, HIGHER),
    "true_plausible_pct": Label("Plausible true futures (%)", "True plausible %", 1, REFERENCE),
    "limb_error": Label("Limb error (%)", "Limb %", 2),
    "limb_jitter": Label("Limb jitter (%)", "Jitter %", 2),
    "true_limb_jitter": Label("Limb jitter of the labels (%)", "True jitter %", 2, REFERENCE),
    "energy_score": Label("Energy score", "Energy", 4),
    "region_radius_mm": Label(
        "90% region's radius (mm)", "Radius mm", 1, "lower, while 90% are inside"
    ),
    "region_coverage_pct": Label("Joints inside the 90% region (%)", "Inside %", 1, "nearer 90"),
    "likeliest_weight_pct": Label(
        "Likeliest future's weight (%)", "Weight %", 1, "nearer the row below"
    ),
    "likeliest_nearest_pct": Label(
        "Likeliest future is the nearest (%)", "Nearest %", 1, "nearer the row above"
    ),
    "calibration_error_pct": Label("Calibration error (points)", "Miscalibration", 1),
    "unfamiliar_pct": Label("Unfamiliar windows (%)", "Unfamiliar %", 1, REFERENCE),
    "position_error_mm": Label("The present pelvis's error (mm)", "Pelvis mm", 1),
    "path_error_mm": Label("Mean path's error (mm)", "Path mm", 1),
    "room_mpjpe_mm": Label("Mean future's MPJPE in the room (mm)", "Room mm", 1),
    "path_coverage_pct": Label("Pelvis inside its 90% region (%)", "Path inside %", 1, "nearer 90"),
    "straight_path_error_mm": Label(
        "Path error at constant velocity (mm)", "Straight mm", 1, REFERENCE
    ),
    "repeat_ade": Label("ADE, repeating the last estimated pose", "Repeat ADE", 4, REFERENCE),
    "repeat_fde": Label("FDE, repeating the last estimated pose", "Repeat FDE", 4, REFERENCE),
    "repeat_true_ade": Label("ADE, repeating the true last pose", "True repeat ADE", 4, REFERENCE),
    "repeat_true_fde": Label("FDE, repeating the true last pose", "True repeat FDE", 4, REFERENCE),
    "blind_ade": Label("ADE, ignoring the input", "Blind ADE", 4, REFERENCE),
    "blind_fde": Label("FDE, ignoring the input", "Blind FDE", 4, REFERENCE),
    "windows": Label("Windows", "Windows", 0, REFERENCE),
}
COSTS = {
    "parameters_m": Label("Parameters (millions)", "Parameters M", 2),
    "gflops": Label("GFLOPs for one forecast", "GFLOPs", 3),
    "latency_ms": Label("One forecast (ms)", "Latency ms", 1),
    "radar_training_s": Label("Training TPR and FDM (s)", "Radar training s", 0),
    "training_s": Label("Training the forecaster and sampler (s)", "Training s", 0),
    "total_training_s": Label("All training (s)", "All training s", 0),
    "attention_entropy": Label(
        "The forecaster's attention entropy (nats)", "Entropy", 3, "neither: low is focused"
    ),
}
LABELS = METRICS | COSTS
SPLIT_NAMES = {
    "validation": "validation",
    "test": "test",
    "new_validation": "new person, validation",
    "new_test": "new person, test",
    "new_action_validation": "new movement, validation",
    "new_action_test": "new movement, test",
    "new_both_validation": "new person and movement, validation",
    "new_both_test": "new person and movement, test",
}
TRAINED_PARTS = {
    "pose": ("TPR regressor", "MPJPE (mm)"),
    "refine": ("TPR refiner", "MPJPE (mm)"),
    "fdm": ("FDM", "MPJPE (mm)"),
    "forecaster": ("Forecaster", "ADE"),
    "sampler": ("Sampler", "ADE"),
}
"""Each part's name, and what its checkpoint is chosen by."""


def curve_files() -> dict[str, Path]:
    """By part. A model that was trained elsewhere has none."""
    files = {part: Path("data", part, "curve.csv") for part in TRAINED_PARTS}
    return {part: file for part, file in files.items() if file.exists()}


def scored_splits(metrics: Container[str]) -> list[str]:
    """Those in a metrics.json. The last is the one to show where there is room for only one."""
    return [name for name in SPLIT_NAMES if name in metrics]


def formatted(name: str, value: float) -> str:
    return f"{value:,.{LABELS[name].decimals}f}"
