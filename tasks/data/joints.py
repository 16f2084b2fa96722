"""Other skeletons' names for the project's 17 joints, in the project's order."""

KINECT = (
    "SpineBase",
    *("HipRight", "KneeRight", "AnkleRight"),
    *("HipLeft", "KneeLeft", "AnkleLeft"),
    *("SpineMid", "SpineShoulder", "Neck", "Head"),
    *("ShoulderLeft", "ElbowLeft", "WristLeft"),
    *("ShoulderRight", "ElbowRight", "WristRight"),
)
