import io

import planted
from planted import dented_ball, photos_of, referenced, shade

from specrec.papers.osadchy2003.figures import (
    Pair,
    draw_glass,
    draw_profiles,
    draw_recognition,
    draw_spheres,
)

LIGHT = (0.5, 0.3, 0.8)
RIGHT, WRONG = (referenced(dented_ball(seed, glass=True)) for seed in (0, 1))
PHOTO = photos_of([shade(RIGHT.surface, LIGHT)])


def captioned_numbers(figure):
    figure.savefig(io.BytesIO(), format="pdf")
    words = [word for axes in figure.axes for word in axes.get_xlabel().split()]
    return [float(word) for word in words if word[0].isdigit()]


def test_the_right_object_does_better_in_figures_2_to_4():
    for draw in draw_spheres, draw_recognition:
        right, wrong = captioned_numbers(draw(Pair(RIGHT, PHOTO), Pair(WRONG, PHOTO)))
        assert right < wrong
    glass = photos_of([planted.glass_photo(RIGHT.surface, LIGHT)], LIGHT)
    right, wrong = captioned_numbers(draw_glass(Pair(RIGHT, glass), Pair(WRONG, glass)))
    assert right > wrong


def test_figure_5_has_a_falling_profile_and_copes_without_a_highlight():
    figure = draw_profiles([(RIGHT, PHOTO), (RIGHT, photos_of([0 * PHOTO.grey()[0]]))])
    figure.savefig(io.BytesIO(), format="pdf")
    shiny, black = (figure.axes[place].lines[1].get_ydata() for place in (4, 9))
    assert shiny[0] > 3 * shiny[-1]
    assert len(black) == 0
