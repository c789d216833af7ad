"""Errors that users can act on. Each message is one line: the file, the cause and the remedy."""


class GeoviewerError(Exception):
    """The base of every error that GeoViewer raises on purpose."""


class MosaicError(GeoviewerError):
    """The mosaic cannot be used."""


class MissingCrsError(MosaicError):
    """The mosaic has map coordinates but does not say in which system."""


class MissingGeoreferenceError(MosaicError):
    """The mosaic is a plain image: its corners must be given."""


class PhotoError(GeoviewerError):
    """One photo or video cannot be read. It fails alone; the run goes on."""


class InputError(GeoviewerError):
    """The inputs or settings as a whole cannot be used."""


class LogError(GeoviewerError):
    """A flight log cannot be read or joined."""


class ModelError(GeoviewerError):
    """The weights or the device cannot be used."""


class ProjectError(GeoviewerError):
    """A project file cannot be opened or saved."""


class ExportError(GeoviewerError):
    """An export cannot be written."""


class DownloadError(GeoviewerError):
    """Something that the user asked to download cannot be fetched."""
