"""How far the last figure of a series lies from what its own history led one to expect."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from math import erfc, log1p, sqrt
from statistics import fmean, median

MIN_HISTORY = 8  # periods
WARM_UP = 3  # periods before the first forecast
TRIALS = 40  # past forecasts, whose misses say how much the series varies
LINE_PERIODS = 10
WILD = 3.5  # a past miss of more deviations than this counts as only this many
MAD_TO_DEVIATION = 1.4826
SEASONAL = 2.0  # deviations by which a year ago must have stood out, to be taken for the season
ECHO = 0.7  # a past miss of this part of the present one shows that such things happen

Points = dict[int, float]  # by period; those without a figure are left out
Forecast = Callable[[Points, Sequence[int], int], float | None]  # from the earlier periods, for a later one


@dataclass(frozen=True)
class Series:
    values: Sequence[float | None]  # the last is the one in question
    season: int  # periods in a year, or 0 if they are years
    least_change: float  # as a fraction; a smaller one doesn't matter, however sure it is
    sizes: Sequence[float] = ()  # how much activity each period has room for, if a figure may grow with that
    sampling: float = 0  # the least that its square root varies, given how few rows make it up
    thinness: float = 1  # how much more it varies in the last period, for having fewer rows than usual


@dataclass(frozen=True)
class Surprise:
    expected: float
    chance: float  # of so large a gap, were nothing going on


@dataclass(frozen=True)
class _Fit:
    points: Points
    size: float  # of the last period
    expected: float
    misses: list[float]
    spread: float

    @property
    def roughness(self) -> float:
        """A spread that rests on few trials may be small by luck."""
        return self.spread * (1 + 2 / len(self.misses))


def surprise(series: Series) -> Surprise | None:
    """None if there is too little history to say."""
    *history, value = series.values
    known = [it for it in history if it is not None]
    if value is None or len(known) < MIN_HISTORY:
        return None
    lately = median(known[-WARM_UP:])
    if abs(value - lately) <= series.least_change / 2 * abs(lately):
        return Surprise(lately, 1)

    # Figures that can't be negative vary more when they are larger. Their square roots hardly do.
    is_rooted, now = min(*known, value) >= 0, len(history)
    fits = []
    for sizes in ([1.0] * (now + 1), *([series.sizes] if series.sizes else [])):
        scaled = {n: it / sizes[n] for n, it in enumerate(series.values) if it is not None and sizes[n]}
        points = {n: sqrt(it) for n, it in scaled.items()} if is_rooted else scaled
        fits += [fit for it in _forecasts(series.season) if (fit := _fit(it, points, now, sizes[now]))]
    best = min(fits, key=lambda it: it.roughness)
    spread = max(best.spread, series.sampling * is_rooted, abs(best.expected) / 1_000, 1e-12) * series.thinness
    level, spread = _with_season(best, now, series.season, spread, is_rooted=is_rooted)
    expected = (max(level, 0) ** 2 if is_rooted else level) * best.size

    gap = best.points[now] - level
    is_slight = abs(value - expected) < series.least_change * abs(expected)
    is_return = (value - lately) / ((value - expected) or 1) < 1 / 3  # to normal, after a period that was not
    has_precedent = sum(miss / (gap or 1) > ECHO for miss in best.misses) > 1
    if is_slight or is_return or has_precedent:
        return Surprise(expected, 1)
    return Surprise(expected, _tails(gap / spread, len(best.misses) - 1))


def _forecasts(season: int) -> list[Forecast]:
    def latest(count: int) -> Forecast:
        return lambda points, past, _: median(points[n] for n in past[-count:])

    def as_last_year(points: Points, past: Sequence[int], now: int) -> float | None:
        growth = [points[n] - points[n - season] for n in past[-5:] if n - season in points]
        return points[now - season] + median(growth) if growth and now - season in points else None

    return [latest(1), latest(WARM_UP), latest(12), _on_the_line, *([as_last_year] if season else [])]


def _on_the_line(points: Points, past: Sequence[int], now: int) -> float:
    """Medians of slopes and of heights, so that one odd period doesn't tilt it."""
    past = past[-LINE_PERIODS:]
    slope = median((points[b] - points[a]) / (b - a) for a, b in zip(past, past[len(past) // 2 :], strict=False))
    return median(points[n] + slope * (now - n) for n in past)


def _fit(forecast: Forecast, points: Points, now: int, size: float) -> _Fit | None:
    """Tries the forecast on the past. What it always misses by, as on a steady trend, is added to it."""
    past = [n for n in points if n < now]
    trials = (
        (n, forecast(points, past[:at], n)) for at, n in enumerate(past) if at >= max(WARM_UP, len(past) - TRIALS)
    )
    misses = [points[n] - guess for n, guess in trials if guess is not None]
    if now not in points or len(misses) < MIN_HISTORY - WARM_UP or (guess := forecast(points, past, now)) is None:
        return None
    drift = median(misses)
    misses = [it - drift for it in misses]
    most = WILD * MAD_TO_DEVIATION * median(map(abs, misses)) or max(map(abs, misses))
    spread = sqrt(fmean(min(abs(it), most) ** 2 for it in misses) * (len(misses) + 1) / (len(misses) - 1))
    return _Fit(points, size, guess + drift, misses, spread)


def _with_season(fit: _Fit, now: int, season: int, spread: float, *, is_rooted: bool) -> tuple[float, float]:
    """The expectation and its spread, if the series moved the same way a year ago. A holiday may shift by a week."""
    points, found = fit.points, [(fit.expected, spread)]
    lately = median([it for n, it in points.items() if n < now][-WARM_UP:])
    for then in (now - season + shift for shift in ((-1, 0, 1) if season > 12 else (0,)) if season):
        before = [points[n] for n in range(then - WARM_UP, then) if n in points]
        if then in points and before and abs(move := points[then] - median(before)) > SEASONAL * spread:
            growth = lately / median(before) if is_rooted and median(before) else 1
            found.append((lately + move * growth, spread * sqrt(2)))
    return min(found, key=lambda it: abs(points[now] - it[0]))


def _tails(t: float, freedom: int) -> float:
    """Of Student's t, by Wallace's approximation. The standard library has only the normal curve."""
    z = sqrt(freedom * log1p(t * t / freedom)) * (8 * freedom + 1) / (8 * freedom + 3)
    return erfc(z / sqrt(2))
