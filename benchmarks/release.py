"""The authors' release (FanJunqiao/mmPred at 5bb4537), as something to time.

Its FDM and GST are built from a checkout, at MM-Fi's sizes and with random weights. They need the
package einops. It has no TPR, and its sampler's arithmetic is left out, both of which flatter it.
"""

import io
import sys
from contextlib import redirect_stdout
from importlib import import_module
from pathlib import Path
from types import ModuleType, SimpleNamespace

import torch

from mmpred_models.layers.dct import dct_basis

ROWS, HISTORY, FUTURE, JOINTS, FEATURES, POINTS = 10, 5, 10, 16, 32, 64


class Release:
    def __init__(self, checkout: Path) -> None:
        sys.path.insert(0, str(checkout))
        sys.modules["utils"] = ModuleType("utils")  # It imports plotting; the networks use none.
        dct = dct_basis(HISTORY + FUTURE, HISTORY + FUTURE)
        settings = SimpleNamespace(
            dataset="mmfi", joint_num=JOINTS, n_pre=ROWS, t_his=HISTORY, t_pred=FUTURE
        )
        settings.inner_dct_enable, settings.n_pre_cond = False, ROWS
        vars(settings).update(dct_m=dct, dct_m_all=dct, idct_m=dct.T, idct_m_all=dct.T)
        sizes = import_module("models.GST_utils").ModelArgs(512, 4, 1, 4, 384, 1, 0.2, settings)
        with redirect_stdout(io.StringIO()):
            self.gst = import_module("models.GST_mmfi").GST(sizes).eval()
        fdm = import_module("FDM_models.mmwave_point_transformer_mmfi").PointTransformerReg
        self.fdm = fdm(n_p=JOINTS, n_pre=3).eval()

    @torch.inference_mode()
    def read(self, windows: int) -> None:
        self.fdm(torch.randn(windows, HISTORY + 3, POINTS, 5))

    @torch.inference_mode()
    def denoise(self, futures: int, steps: int) -> None:
        sample = torch.randn(futures, ROWS, 3 * JOINTS)
        motion = torch.randn(futures, HISTORY + FUTURE, 3 * JOINTS)
        features = torch.randn(futures, JOINTS, FEATURES)
        for step in range(steps):
            level = torch.full((futures,), step)
            self.gst(sample, level, mod=sample, motion_pred=motion, motion_feat=features)
