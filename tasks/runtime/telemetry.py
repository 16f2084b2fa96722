"""Keep dependencies from calling home."""

import os

OFF = {
    "DVC_NO_ANALYTICS": "1",
    "DO_NOT_TRACK": "1",
    "PREFECT_SERVER_ANALYTICS_ENABLED": "false",
    "PREFECT_CLOUD_ENABLE_ORCHESTRATION_TELEMETRY": "false",
    "MLFLOW_DISABLE_TELEMETRY": "true",
    "ORT_DISABLE_TELEMETRY": "1",
    "MLFLOW_MODEL_CATALOG_URI": "",
}


def switch_off() -> None:
    """Call before importing DVC, Prefect or MLflow. Child processes inherit it."""
    os.environ.update(OFF)
