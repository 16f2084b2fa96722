"""The model as MLflow loads it: from this file and safetensors, with no pickle."""

from mlflow.models import set_model
from mlflow.pyfunc.model import PythonModel, PythonModelContext


class RadarForecaster(PythonModel):
    # MLflow reads a type hint on the input as a table's schema, and radar is an array.
    _skip_type_hint_validation = True

    def load_context(self, context: PythonModelContext) -> None:
        from mmpred_models import Forecaster

        self.forecaster = Forecaster.load(context.artifacts["model"])

    def predict(self, context, model_input, params=None):  # type: ignore[no-untyped-def]
        return vars(self.forecaster.predict(model_input))


set_model(RadarForecaster())
