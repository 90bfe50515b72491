import math

import numpy as np
import pytest
import shapely
from hypothesis import example, given
from hypothesis import strategies as st

from interp_e2e_driving.utils import boxes

# Round numbers make shared edges and corners likely.
places = st.floats(-4, 4) | st.integers(-4, 4).map(float)
angles = st.floats(-7, 7) | st.integers(-4, 4).map(lambda k: k * math.pi / 2)
halves = st.floats(0.05, 4) | st.integers(1, 3).map(float)
box = st.tuples(places, places, angles, halves, halves)


def outline(x, y, yaw, half_length, half_width):
    upright = shapely.box(-half_length, -half_width, half_length, half_width)
    turned = shapely.affinity.rotate(upright, yaw, origin=(0, 0), use_radians=True)
    return shapely.affinity.translate(turned, x, y)


@given(st.lists(box, min_size=1, max_size=5), st.lists(box, min_size=1, max_size=5))
@example([(0, 0, 0, 2, 1)], [(4, 0, 0, 2, 1), (4, 2, 0, 2, 1), (0, 0, math.pi, 2, 1)])
@example([(0, 0, 0.3, 2, 1)], [(0, 0, 0.3, 1, 1), (0, 0, 0.3 + 1e-13, 2, 1)])
def test_iou_agrees_with_shapely(a, b):
    def reference(first, second):
        # Without a grid, shapely itself fails on edges that nearly coincide.
        shared = shapely.intersection(first, second, grid_size=1e-9).area
        return shared / (first.area + second.area - shared)

    expected = [[reference(outline(*p), outline(*q)) for q in b] for p in a]
    np.testing.assert_allclose(boxes.rotated_iou(a, b), expected, atol=1e-6)


@given(box)
def test_a_box_matches_itself_even_far_from_the_origin(one):
    far = np.array(one) + np.array([5e5, -5e6, 0, 0, 0])
    assert 1 - 1e-9 < boxes.rotated_iou(far, far)[0, 0] <= 1


@pytest.mark.parametrize(
    "degenerate",
    [
        (0, 0, 0, 0, 1),
        (0, 0, 0, 0, 0),
        (0, 0, 0, -1, -1),
        (np.nan, 0, 0, 1, 1),
        (0, 0, 0, np.inf, 1),
    ],
)
def test_a_degenerate_box_scores_zero(degenerate):
    both = [degenerate, (0, 0, 0, 2, 1)]
    assert boxes.rotated_iou(both, both).tolist() == [[0, 0], [0, 1]]


def test_shapes():
    assert boxes.rotated_iou([], np.ones((3, 5))).shape == (0, 3)
    assert boxes.corners([]).shape == (0, 4, 2)
    with pytest.raises(ValueError, match=r"\(N, 5\)"):
        boxes.rotated_iou(np.ones((5, 6)), [])


def test_corners_start_at_the_front_left():
    facing_right = boxes.corners([10, 0, math.pi / 2, 2, 1])[0]
    np.testing.assert_allclose(facing_right, [[11, 2], [9, 2], [9, -2], [11, -2]], atol=1e-12)


def test_the_ego_frame_has_x_forward_and_y_to_the_right():
    seen = boxes.to_ego_frame([9, 25, math.pi, 2, 1], (10, 20, math.pi / 2))
    np.testing.assert_allclose(seen, [[5, 1, math.pi / 2, 2, 1]], atol=1e-12)


@given(box, st.tuples(places, places, angles))
def test_changing_frame_and_back_gives_the_same_outline(one, pose):
    back = boxes.to_world_frame(boxes.to_ego_frame(one, pose), pose)
    np.testing.assert_allclose(boxes.corners(back), boxes.corners(one), atol=1e-9)
    assert abs(back[0, 2]) <= math.pi
