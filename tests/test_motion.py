import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import brentq

from hoistway.actors.motion import Motion

PUBLISHED = {
    (1.6, 0.8, 1.2): (4.783, 8.917, 23.292),
    (2.5, 1, 1.5): (4.361, 7.167, 16.367),
    (4, 1, 1): (4.768, 7.403, 13.250),
}


@pytest.mark.parametrize(("limits", "times"), PUBLISHED.items())
def test_flight_times(limits, times):
    speed, acceleration, jerk = limits
    motion = Motion(speed, acceleration, acceleration, jerk)
    assert [motion.flight_time(distance) for distance in (3.3, 10, 33)] == pytest.approx(times, abs=5e-4)


def test_a_slow_lift_reaches_full_speed_before_full_acceleration():
    usable = math.sqrt(0.25 * 1)
    assert Motion(0.25, 2, 2, 1).flight_time(10) == pytest.approx(10 / 0.25 + 0.25 / usable + usable / 1)


def test_without_a_jerk_limit_the_profile_is_a_trapezium():
    motion = Motion(2, 1, 0.5, math.inf)
    assert motion.flight_time(20) == pytest.approx(2 + 4 + (20 - 2 - 4) / 2)
    assert motion.flight_time(1.5) == pytest.approx(1 + 2)
    assert (motion.commit_time(20), motion.commit_time(1.5), motion.flight_time(0)) == pytest.approx((9, 1, 0))


def ramp(speed, limit, jerk):
    top = min(limit, math.sqrt(speed * jerk))
    return [(top / jerk, jerk), (speed / top - top / jerk, 0), (top / jerk, -jerk)]


def integrate(phases, until=math.inf):
    position = speed = acceleration = 0
    for length, jerk in phases:
        t = min(length, until)
        until -= t
        position += speed * t + acceleration * t**2 / 2 + jerk * t**3 / 6
        speed += acceleration * t + jerk * t**2 / 2
        acceleration += jerk * t
    return position, speed, acceleration


def phases_for(motion, distance):
    """A flight as (seconds, jerk) phases, found by root finding."""

    def through(peak, cruise=0):
        braking = [(length, -jerk) for length, jerk in ramp(peak, motion.deceleration, motion.jerk)]
        return [*ramp(peak, motion.acceleration, motion.jerk), (cruise, 0), *braking]

    spare = distance - integrate(through(motion.speed))[0]
    if spare >= 0:
        return through(motion.speed, spare / motion.speed)
    return through(brentq(lambda peak: integrate(through(peak))[0] - distance, 1e-9, motion.speed))


@given(st.builds(Motion, *[st.floats(0.2, 6)] * 4), st.floats(0.1, 80))
def test_closed_forms_agree_with_integration(motion, distance):
    flight, longer = phases_for(motion, distance), phases_for(motion, 1000)
    assert motion.flight_time(distance) == pytest.approx(sum(length for length, _ in flight), rel=1e-7)
    commit = motion.commit_time(distance)
    assert np.allclose(integrate(flight, commit), integrate(longer, commit), atol=1e-6)
    assert integrate(flight, commit + 1)[0] < integrate(longer, commit + 1)[0]
