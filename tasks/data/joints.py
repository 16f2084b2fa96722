"""Other skeletons' joints as the project's 17."""

from mmpred_models.body.skeleton import HUMAN36M
from mmpred_radar.motion.naming import Naming, limbs

KINECT = (
    "SpineBase",
    *("HipRight", "KneeRight", "AnkleRight"),
    *("HipLeft", "KneeLeft", "AnkleLeft"),
    *("SpineMid", "SpineShoulder", "Neck", "Head"),
    *("ShoulderLeft", "ElbowLeft", "WristLeft"),
    *("ShoulderRight", "ElbowRight", "WristRight"),
)
KINECT_INDICES = [0, 16, 17, 18, 12, 13, 14, 1, 20, 2, 3, 4, 5, 6, 8, 9, 10]
"""The same joints, among Kinect v2's 25."""
SMPL_X = [0, 2, 5, 8, 1, 4, 7, 6, 12, 15, 24, 16, 18, 20, 17, 19, 21]
_HUMAN36M_SHORT = (
    *("Hip", "RHip", "RKnee", "RFoot", "LHip", "LKnee", "LFoot", "Spine", "Thorax", "Neck/Nose"),
    *("Head", "LShoulder", "LElbow", "LWrist", "RShoulder", "RElbow", "RWrist"),
)
_LIMBS = ("hip", "knee", "ankle", "shoulder", "elbow", "wrist")
_KINECT = dict(zip(HUMAN36M.joints, KINECT, strict=True))
_AZURE_KINECT = _KINECT | {"pelvis": "PELVIS", "spine": "SPINE_NAVEL", "thorax": "SPINE_CHEST"}

NAMINGS: dict[str, Naming] = {
    "Human3.6M": dict(zip(HUMAN36M.joints, HUMAN36M.joints, strict=True)),
    "Human3.6M (short)": dict(zip(HUMAN36M.joints, _HUMAN36M_SHORT, strict=True)),
    "Kinect": _KINECT,
    "Azure Kinect": _AZURE_KINECT,
    "Azure Kinect, as its manual spells it": _AZURE_KINECT | {"spine": "SPINE_NAVAL"},
    "COCO and MediaPipe": limbs("{side}_{name}", ("left", "right"), *_LIMBS)
    | {"neck": "nose", "head": "left_eye,right_eye"},
}

MEDIAPIPE_LANDMARKS = 33
MEDIAPIPE = {
    0: "nose",
    2: "left_eye",
    5: "right_eye",
    11: "left_shoulder",
    13: "left_elbow",
    15: "left_wrist",
    12: "right_shoulder",
    14: "right_elbow",
    16: "right_wrist",
    23: "left_hip",
    25: "left_knee",
    27: "left_ankle",
    24: "right_hip",
    26: "right_knee",
    28: "right_ankle",
}
