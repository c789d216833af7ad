"""MBF's status sentences. Its weights hold one BERT vector for each, so that no user needs BERT."""

UNKNOWN_STATUS, SATELLITE_STATUS = 0, 1
# The frames of University-1652, `image-01` first.
UNIVERSITY_HEIGHTS_M = tuple(int(256 - frame * 134.5 / 53) for frame in range(54))
_HEIGHTS_M = range(10, 501, 10)
_ANGLES_DEG = (45, 50, 60, 70, 80, 90)  # below the horizon

DRONE_POSES = (
    *((height, None) for height in sorted({*_HEIGHTS_M, *UNIVERSITY_HEIGHTS_M})),
    *((height, angle) for angle in _ANGLES_DEG for height in _HEIGHTS_M),
)
SENTENCES = (
    "The altitude of the drone is unknown",
    "The altitude of the satellite is 1000 kilometers",
    *(
        f"The altitude of the drone is {height} meters" + (f", the angle of camera is {angle} degree" if angle else "")
        for height, angle in DRONE_POSES
    ),
)
FIRST_DRONE_STATUS = len(SENTENCES) - len(DRONE_POSES)


def drone_status(altitude_m: float | None, angle_deg: float | None = None) -> int:
    """The row of the nearest sentence. `angle_deg` is 90 for a camera that looks straight down."""
    if altitude_m is None:
        return UNKNOWN_STATUS
    angle = None if angle_deg is None else min(_ANGLES_DEG, key=lambda known: abs(known - angle_deg))
    gaps = ((abs(height - altitude_m), row) for row, (height, known) in enumerate(DRONE_POSES) if known == angle)
    return FIRST_DRONE_STATUS + min(gaps)[1]
