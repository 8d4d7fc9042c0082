"""The tree's picture for printing. Where no page holds it legibly, the script prints an outline."""

from typing import NamedTuple

from markupsafe import Markup

from whytree.draw.scene import Composer
from whytree.draw.shapes import scene_svg

_FRAMES = {"upright": (525.0, 560.0), "tall": (525.0, 670.0), "sideways": (720.0, 465.0)}
"""What A4 and US Letter both have left for it, in points: below the summary, or on its own page."""
_LEAST_SCALE, _MOST_SCALE = 0.65, 0.9
"""Of text of 10 points."""
_MOST_LEAVES = 64


class Paper(NamedTuple):
    page: str
    picture: Markup


def paper_view(composer: Composer) -> Paper:
    n_leaves = composer.palette.model.tree.n_leaves
    for page, frame in _FRAMES.items() if n_leaves <= _MOST_LEAVES else ():
        # A composer crowds a picture until it fits at full size, which is more than paper needs.
        roomy = frame[0] / _MOST_SCALE, frame[1] / _MOST_SCALE
        scene = composer.scene(roomy, fill=False, most_scale=1)
        if (scale := scene.scale_in(frame)) >= _LEAST_SCALE:
            # `scene_svg` escapes all text.
            return Paper(page, Markup(scene_svg(scene, min(scale, _MOST_SCALE))))
    return Paper("outline", Markup())
