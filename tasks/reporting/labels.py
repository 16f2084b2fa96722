"""What results are called wherever people read them."""

from collections.abc import Container

METRICS = {
    "ade": "ADE",
    "fde": "FDE",
    "apd": "APD",
    "mmade": "MMADE",
    "mmfde": "MMFDE",
    "limb_error": "Limb error (%)",
    "limb_jitter": "Limb jitter (%)",
    "mean_ade": "ADE of the samples' mean",
    "history_mpjpe_mm": "History MPJPE (mm)",
    "future_mpjpe_mm": "Mean future's MPJPE (mm)",
    "repeat_ade": "ADE, repeating the last estimated pose",
    "repeat_fde": "FDE, repeating the last estimated pose",
    "repeat_true_ade": "ADE, repeating the true last pose",
    "repeat_true_fde": "FDE, repeating the true last pose",
    "windows": "Windows",
}
TRAINED_PARTS = {
    "pose": ("TPR regressor", "MPJPE (mm)"),
    "refine": ("TPR refiner", "MPJPE (mm)"),
    "fdm": ("FDM", "MPJPE (mm)"),
    "forecaster": ("Forecaster", "ADE"),
    "sampler": ("Sampler", "ADE"),
}
"""Each part's name, and what its checkpoint is chosen by."""


def scored_splits(metrics: Container[str]) -> list[str]:
    """Those in a metrics.json. The last is the one to show where there is room for only one."""
    return [name for name in ("validation", "test") if name in metrics]


def formatted(metric: str, value: float) -> str:
    if metric == "windows":
        return f"{value:,.0f}"
    return f"{value:.1f}" if metric.endswith("_mm") else f"{value:.{2 if 'limb' in metric else 4}f}"
