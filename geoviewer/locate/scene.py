"""A mosaic with the networks, the indexes and the area that one run searches."""

from dataclasses import dataclass, field, replace

import numpy as np
import shapely

from geoviewer.geo.errors import InputError, MosaicError
from geoviewer.geo.frames import Floats
from geoviewer.geo.settings import Settings
from geoviewer.locate.ground import Ground
from geoviewer.locate.shortlist import Gallery
from geoviewer.locate.sweep import Sweep
from geoviewer.mosaic import Mosaic
from geoviewer.mosaic.terrain import Terrain
from geoviewer.nets.networks import Networks

_INDEX_VERSION = 1  # of how the mosaic is cut up and described
_MAX_M_PER_PX, _MAX_AREA_KM2 = 15, 10_000
MIN_SPAN_MOSAIC_PX = 48  # a photo that covers fewer of the mosaic's pixels has nothing to match


@dataclass(frozen=True, slots=True, eq=False)
class Scene:
    ground: Ground
    networks: Networks
    gallery: Gallery
    sweep: Sweep
    area_es: shapely.Geometry
    settings: Settings = field(default_factory=Settings)
    terrain: Terrain | None = None

    @classmethod
    def of(cls, mosaic: Mosaic, networks: Networks) -> "Scene":
        ground = Ground(mosaic)
        index = f"index{_INDEX_VERSION}-{networks.manifest.model_id}-{networks.processor.number_format}"
        cache = mosaic.cache_folder() / index
        return cls(
            ground, networks, Gallery(ground, networks, cache), Sweep(ground, networks, cache), ground.outline_es
        )

    def under(self, settings: Settings) -> "Scene":
        mosaic, area_es = self.ground.mosaic, self.ground.area_es(settings.search_area)
        if mosaic.m_per_px > _MAX_M_PER_PX:
            raise MosaicError(
                f"{mosaic.name} is too coarse to match photos to, at {mosaic.m_per_px:,.0f} m a pixel. "
                "Use imagery of about 1 m a pixel or finer."
            )
        if (box_km2 := area_es.envelope.area / 1e6) > _MAX_AREA_KM2:
            raise InputError(
                f"The area to search spans {box_km2:,.0f} km², over the limit of {_MAX_AREA_KM2:,}. "
                "Draw a search area in the window, or cut out a part of the mosaic."
            )
        if not area_es.area:
            raise InputError("The search area lies outside the mosaic. Draw it on the map, or clear it.")
        shapely.prepare(area_es)
        return replace(
            self, area_es=area_es, settings=settings, terrain=Terrain(settings.dem) if settings.dem else None
        )

    def heights_m(self, points_es: Floats) -> Floats | None:
        return self.terrain.heights_m(np.array(self.ground.points(points_es))) if self.terrain else None

    def allows(self, centre_es: Floats) -> bool:
        return bool(shapely.contains_xy(self.area_es, *centre_es))

    def can_show(self, span_m: float) -> bool:
        """Whether the mosaic is fine enough and large enough for a photo of this size."""
        mosaic = self.ground.mosaic
        return bool(MIN_SPAN_MOSAIC_PX * mosaic.m_per_px <= span_m <= 2 * self.ground.outline_es.area**0.5)
