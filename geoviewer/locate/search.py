"""Where to look for a photo, in what order, and when to stop: steps 1 to 3 joined."""

from collections.abc import Generator, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import count

import numpy as np
import shapely

from geoviewer.geo.frames import Floats, wrap_deg
from geoviewer.geo.photo import Recorded
from geoviewer.geo.work import Progress
from geoviewer.locate.clues import USUAL_SPAN_M, Clues, usable_altitude_m
from geoviewer.locate.confidence import LOCATED, SURE_EVIDENCE, match_confidence
from geoviewer.locate.scene import Scene
from geoviewer.locate.shortlist import ANY_HEADING_DEG, Chunk, Query, Ranking, chunks_in, shortlist_level
from geoviewer.locate.sweep import FAN_DEG, Block, Fan, Peak, block_side_m, level_for, span_at
from geoviewer.locate.verify import Fit, Verifier
from geoviewer.locate.view import View, centre_of, heading_of, span_of

_BLIND_SPANS_M = (44, 720)
_BLIND_TILTS_DEG = (25, 42)
_DISTRICT_CHUNKS = 32  # about 5 km² of the usual tiles: a large mosaic is indexed and searched a district at a time
_MAX_BLOCKS, _MAX_DISTRICTS = 3000, 60
_CHECKS = 5  # a peak is verified if it is among this many best so far
_RIVAL_BLOCKS, _RIVAL_SCORE = 4, 0.8  # the blocks are MBF's first, where a place that looks alike would be
_NEAR_TRIES = 4
_SAME_PLACE_SPANS = 0.12


@dataclass(frozen=True, slots=True)
class Pass:
    view: View
    headings_deg: tuple[float, ...]  # of the fans
    levels: Sequence[int]  # likeliest first
    near_es: Sequence[Floats] = ()  # only about these points, and at the head of the shortlist
    per_district: int | None = None  # blocks a level
    trusting: bool = False  # sweep only the headings at which MBF's best tiles matched


@dataclass(frozen=True, slots=True, eq=False)
class Neighbour:
    """A located photo that was probably taken just before or after."""

    pose: Floats
    tilt_deg: float
    climb: float  # this photo's recorded height over the neighbour's: a truer figure than either height

    @classmethod
    def at(cls, uv_to_es: Floats, clues: Clues, recorded: Recorded) -> "Neighbour":
        view, altitude_m = view_for(clues, uv_to_es), usable_altitude_m(recorded)
        climb = clues.altitude_m / altitude_m if clues.altitude_m and altitude_m else 1.0
        return cls(view.levelled_pose(uv_to_es), view.tilt_deg, climb)


@dataclass(slots=True)
class Outcome:
    fits: list[Fit] = field(default_factory=list)  # one for each place that was checked, best first
    blocks: int = 0
    cut_short: bool = False
    tries: int = 1  # places and headings that the best one won against: the more, the better a wrong one may look

    @property
    def evidence(self) -> float:
        return self.fits[0].evidence if self.fits else 0.0

    @property
    def confidence(self) -> float:
        return match_confidence(self.evidence, self.tries)

    @property
    def located(self) -> bool:
        return self.confidence >= LOCATED


class Search:
    """For one photo."""

    def __init__(self, scene: Scene, clues: Clues, neighbours: Sequence[Neighbour] = ()) -> None:
        self._scene, self._clues, self._neighbours = scene, clues, neighbours
        self._near_es = [] if clues.near_es is None else [clues.near_es]
        self._near_es += [centre_of(neighbour.pose) for neighbour in neighbours]
        self._about_es = self._near_es[0] if self._near_es else shapely.get_coordinates(scene.area_es.centroid)[0]
        self._query = Query(scene.networks, clues, self._expected_span_m)
        self._views = {clues.view.tilt_deg: clues.view}
        self._fans: dict[tuple[View, float], Fan] = {}
        self._verifiers: dict[View, Verifier] = {}
        self._rankings: dict[tuple[int, tuple[float, ...], int], Ranking | None] = {}
        self._swept: set[tuple[View, Block, tuple[float, ...]]] = set()
        self._checked: list[tuple[View, Peak]] = []
        self._best_peak: tuple[View, Peak] | None = None
        self.outcome = Outcome()

    def look_near(self) -> Iterator[Progress]:
        yield from self._run([attempt for attempt in self._passes() if attempt.near_es], districts=1)

    def look_everywhere(self, on_track: bool = False) -> Iterator[Progress]:
        """`on_track` says that this photo is one of a run that stays together, and so is unlikely to be far off."""
        yield from self._run(self._passes(), None if self._scene.settings.deep else 1 if on_track else _MAX_DISTRICTS)

    def look_at(self, view: View, pose: Floats) -> Fit:
        """Check a place that something else proposes. Nothing is found if the match strays from it."""
        fit = self.verifier(self._view(view.tilt_deg)).check(pose)
        return fit if _same_place(fit.pose, pose) else Fit(view, pose)

    def _run(self, passes: Iterable[Pass], districts: int | None) -> Iterator[Progress]:
        for attempt in passes:
            yield from self._try(attempt, districts)
            if self.outcome.located:
                yield from self._look_for_rivals()
                return

    def shortlist(self, found: Floats | None) -> Generator[Progress, None, Ranking | None]:
        """MBF's ranking in the size that suits the photo, for the district where it was found or first sought."""
        level = self._tile_level(level_for(self._expected_span_m or USUAL_SPAN_M if found is None else span_of(found)))
        if found is None:
            return (yield from self._ranking(level, self._likely_deg or ANY_HEADING_DEG, 0))
        for (size, headings_deg, _), ranking in self._rankings.items():
            turned_right = any(abs(wrap_deg(heading - heading_of(found))) < FAN_DEG for heading in headings_deg)
            if size == level and turned_right and ranking and ranking.rank_of(centre_of(found)):
                return ranking
        return (yield from self._ranking(level, (round(heading_of(found)),), 0))

    def verifier(self, view: View) -> Verifier:
        if view not in self._verifiers:
            self._verifiers[view] = Verifier(self._scene.ground, self._scene.networks, view)
        return self._verifiers[view]

    @property
    def _expected_span_m(self) -> float | None:
        if not self._neighbours:
            return self._clues.span_m
        return span_of(self._neighbours[0].pose) * self._neighbours[0].climb

    @property
    def _likely_deg(self) -> tuple[float, ...]:
        if self._clues.heading_deg is not None:
            return (self._clues.heading_deg,)
        return tuple(heading_of(neighbour.pose) for neighbour in self._neighbours[:1])

    def _passes(self) -> Iterator[Pass]:
        clues, near_es = self._clues, self._near_es
        view = self._view(self._neighbours[0].tilt_deg) if self._neighbours and not clues.view.tilt_deg else clues.view
        span_m = self._expected_span_m
        level = level_for(span_m or USUAL_SPAN_M)
        expected = [level, level - 1, level + 1] if span_m else []
        lowest, highest = map(level_for, _BLIND_SPANS_M)
        any_level = sorted({*range(lowest, highest + 1), *expected}, key=lambda other: abs(other - level - 0.3))
        if near_es and expected:
            if self._likely_deg:
                yield Pass(view, self._likely_deg, expected, near_es)
            yield Pass(view, ANY_HEADING_DEG, expected, near_es)
        if clues.heading_deg is not None:
            yield Pass(clues.view, self._likely_deg, expected or any_level[:6], per_district=2)
        yield Pass(clues.view, ANY_HEADING_DEG, expected or any_level[:6], per_district=2, trusting=True)
        if expected:
            yield Pass(clues.view, ANY_HEADING_DEG if clues.heading_deg is None else self._likely_deg, expected)
        if near_es:
            yield Pass(clues.view, ANY_HEADING_DEG, any_level, near_es)
        yield Pass(self._view(0), ANY_HEADING_DEG, any_level, per_district=8)
        for tilt_deg in _BLIND_TILTS_DEG:
            yield Pass(self._view(tilt_deg), ANY_HEADING_DEG, range(level - 1, level + 3), per_district=8)
        yield Pass(self._view(0), ANY_HEADING_DEG, any_level if self._scene.settings.deep else any_level[:7])

    def _try(self, attempt: Pass, districts: int | None) -> Iterator[Progress]:
        levels = [level for level in attempt.levels if self._scene.can_show(span_at(level))]
        for district in (0,) if attempt.near_es else count():
            if district == districts or self._is_spent:
                self.outcome.cut_short |= any(self._district(self._tile_level(level), district) for level in levels)
                return
            queues, trusted_deg = [], set[float]()
            for level in levels:
                if ranking := (yield from self._ranking(self._tile_level(level), attempt.headings_deg, district)):
                    trusted_deg.update(ranking.headings_deg[:2].tolist())
                    queues.append(self._blocks(attempt, level, ranking))
            if not queues:
                return
            for blocks in queues if attempt.near_es else _batches(queues):
                if self._is_spent:
                    self.outcome.cut_short = True
                    return
                peaks = yield from self._sweep(
                    attempt.view, sorted(trusted_deg) if attempt.trusting else attempt.headings_deg, blocks
                )
                for peak in peaks:
                    if sum(other.score >= peak.score for _, other in self._checked) >= _CHECKS:
                        break
                    self._check(attempt.view, peak)
                    if self.outcome.evidence >= SURE_EVIDENCE:
                        return
            if self.outcome.located:
                return

    def _look_for_rivals(self) -> Iterator[Progress]:
        """Repeated ground verifies as well as the right place does, so the first sure match is not yet the answer."""
        if not self._best_peak:
            return
        view, best = self._best_peak
        heading_deg = min((h for v, h in self._fans if v is view), key=lambda h: abs(wrap_deg(h - best.heading_deg)))
        ranking = yield from self.shortlist(best.pose)
        alike = _blocks_under(ranking, best.level)[:_RIVAL_BLOCKS] if ranking else []
        blocks = list(dict.fromkeys(_blocks_near([best.centre_es], best.level, 1) + alike))
        peaks = yield from self._sweep(view, [heading_deg], blocks, again=True)
        turned = yield from self._sweep(view, self._rival_headings_deg(heading_deg), blocks, again=True)
        for peak in peaks[:_CHECKS] + turned[:_CHECKS]:
            if peak.score >= _RIVAL_SCORE * best.score:
                self._check(view, peak)

    def _rival_headings_deg(self, heading_deg: float) -> list[float]:
        """Stadiums, halls and crossings look the same turned about, and a flight reverses at each line's end."""
        if self.outcome.evidence < SURE_EVIDENCE:
            return [(heading_deg + turn_deg) % 360 for turn_deg in (90, 180, 270)]
        return [] if heading_deg == self._clues.heading_deg else [(heading_deg + 180) % 360]

    def _sweep(
        self, view: View, headings_deg: Sequence[float], blocks: Sequence[Block], again: bool = False
    ) -> Generator[Progress, None, list[Peak]]:
        blocks = [block for block in blocks if again or (view, block, tuple(headings_deg)) not in self._swept]
        if not blocks or not headings_deg:
            return []
        self._swept.update((view, block, tuple(headings_deg)) for block in blocks)
        self.outcome.blocks += len(blocks)
        yield from self._scene.sweep.prepare(blocks)
        yield Progress("Searching", 0, 0)
        if new := [heading for heading in headings_deg if (view, heading) not in self._fans]:
            self._fans.update(zip([(view, heading) for heading in new], self._scene.sweep.fans(view, new), strict=True))
        peaks = self._scene.sweep.peaks([self._fans[view, heading] for heading in headings_deg], blocks, _CHECKS)
        return sorted((peak for peak in peaks if self._scene.allows(peak.centre_es)), key=lambda peak: -peak.score)

    def _check(self, view: View, peak: Peak) -> None:
        """Verify a peak, unless its like has been."""
        if any(view is seen and _alike(peak, other) for seen, other in self._checked):
            return
        self._checked.append((view, peak))
        if self._keep(self.verifier(view).check(peak.pose), self._tries(peak)):
            self._best_peak = view, peak

    def _tries(self, peak: Peak) -> int:
        if any(np.linalg.norm(peak.centre_es - near) < 1.5 * span_at(peak.level) for near in self._near_es):
            return _NEAR_TRIES * len(self._fans)
        return sum(len(ranking.centres_es) * len(key[1]) for key, ranking in self._rankings.items() if ranking)

    def _keep(self, fit: Fit, tries: int) -> bool:
        """Keep the best fit of each place, and say whether this one is the best of all."""
        outcome = self.outcome
        if not self._scene.allows(centre_of(fit.pose)):
            return False
        if outcome.fits and _same_place(fit.pose, outcome.fits[0].pose):
            outcome.tries = min(tries, outcome.tries)
        elif fit.evidence >= outcome.evidence:
            outcome.tries = tries
        ranked, outcome.fits = sorted([fit, *outcome.fits], key=lambda one: -one.evidence), []
        for one in ranked[: 2 * _CHECKS]:
            if not any(_same_place(one.pose, better.pose) for better in outcome.fits):
                outcome.fits.append(one)
        return outcome.fits[0] is fit

    def _blocks(self, attempt: Pass, level: int, ranking: Ranking) -> list[Block]:
        if not attempt.near_es:
            return _blocks_under(ranking, level)[: attempt.per_district]
        head = _blocks_near(ranking.centres_es[:1], level, 0) if level == attempt.levels[0] else []
        return list(dict.fromkeys(head + _blocks_near(attempt.near_es, level, 1)))

    def _ranking(
        self, level: int, headings_deg: tuple[float, ...], district: int
    ) -> Generator[Progress, None, Ranking | None]:
        key = level, headings_deg, district
        if key not in self._rankings:
            gallery, area_es, chunks = self._scene.gallery, self._scene.area_es, self._district(level, district)
            ranking = gallery.rank(self._query.at(headings_deg), headings_deg, chunks, area_es) if chunks else None
            self._rankings[key] = (yield from ranking) if ranking else None
        return self._rankings[key]

    def _district(self, level: int, district: int) -> list[Chunk]:
        part = slice(district * _DISTRICT_CHUNKS, (district + 1) * _DISTRICT_CHUNKS)
        return chunks_in(self._scene.area_es, level, self._about_es, part)

    @property
    def _is_spent(self) -> bool:
        return self.outcome.blocks >= _MAX_BLOCKS and not self._scene.settings.deep

    def _tile_level(self, level: int) -> int:
        return shortlist_level(span_at(level) * self._clues.view.short_side)

    def _view(self, tilt_deg: float) -> View:
        if tilt_deg not in self._views:
            self._views[tilt_deg] = self._clues.view.tilted(tilt_deg)
        return self._views[tilt_deg]


def view_for(clues: Clues, uv_to_es: Floats) -> View:
    """Of the tilts that a search tries, the one that suits a placement, with a leaning to the recorded one."""
    found_deg, recorded_deg = clues.view.tilt_of(uv_to_es), clues.view.tilt_deg
    tilts_deg = recorded_deg, 0, *_BLIND_TILTS_DEG
    return clues.view.tilted(min(tilts_deg, key=lambda tilt: abs(tilt - found_deg) - 8 * (tilt == recorded_deg)))


def _batches(queues: Sequence[Sequence[Block]]) -> Iterator[list[Block]]:
    """The heads of all queues, then ever longer runs of each, so that a good shortlist ends the search early."""
    start, size = 0, 2
    while batch := [block for queue in queues for block in queue[start : start + size]]:
        yield batch
        start, size = start + size, min(2 * size, 16)


def _blocks_under(ranking: Ranking, level: int) -> list[Block]:
    """Every block in which a ranked tile may put the photo's centre, in the ranking's order."""
    offsets = np.array([(0, 0), (-1, -1), (1, -1), (-1, 1), (1, 1)]) * ranking.side_m / 4.01
    places = ((ranking.centres_es[:, None] + offsets) // block_side_m(level)).astype(np.int32).reshape(-1, 2)
    _, firsts = np.unique(places.view(np.int64), return_index=True)
    return [Block(level, *place) for place in places[np.sort(firsts)].tolist()]


def _blocks_near(points_es: Sequence[Floats] | Floats, level: int, spans: float) -> list[Block]:
    blocks = []
    for point in points_es:
        first, last = (((point + side * spans * span_at(level)) // block_side_m(level)).astype(int) for side in (-1, 1))
        blocks += [Block(level, x, y) for x in range(first[0], last[0] + 1) for y in range(first[1], last[1] + 1)]
    return blocks


def _alike(a: Peak, b: Peak) -> bool:
    return (
        _same_place(a.pose, b.pose)
        and abs(a.level - b.level) <= 1
        and abs(wrap_deg(a.heading_deg - b.heading_deg)) < 15
    )


def _same_place(a: Floats, b: Floats) -> bool:
    return bool(np.linalg.norm(centre_of(a) - centre_of(b)) < _SAME_PLACE_SPANS * span_of(b))
