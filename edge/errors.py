"""Every error that facespan raises on purpose. Each message is one line that names the cause."""


class FacespanError(Exception):
    """The root of them all."""


class UsageError(FacespanError, ValueError):
    """An option, argument or setting makes no sense."""


class FrameError(FacespanError, ValueError):
    """An array is not a usable picture."""


class SourceError(FacespanError):
    """A photo, video, folder or camera cannot be read."""


class DatasetError(FacespanError):
    """A folder of people cannot be used to train or evaluate."""


class PackError(FacespanError):
    """A pack is missing, damaged or cannot be written."""


class GalleryError(FacespanError):
    """The gallery is damaged, full or cannot be read or written."""


class DamagedGalleryError(GalleryError):
    """Part of the gallery is altered or lost, and trying again will not help."""


class PersonNameError(FacespanError, ValueError):
    """A name cannot be used, or is taken."""


class UnknownPersonError(FacespanError, LookupError):
    """Nobody of that name or id is enrolled."""


class LinkError(FacespanError):
    """A link to a controller cannot be opened, or a message does not fit it."""


class RightsError(FacespanError, ValueError):
    """A card, PIN, schedule or date cannot be used, or is someone else's."""


class DoorRightsError(FacespanError):
    """A robot was asked to change someone who has door rights."""


class AuditError(FacespanError):
    """The audit log is damaged, or cannot be read or written."""


class BackupError(FacespanError):
    """A backup cannot be made, opened or restored."""


class RecordingError(FacespanError):
    """A recording or an annotated video cannot be written or read."""


class AdminError(FacespanError):
    """The admin page cannot be served, or cannot do what was asked."""


class VisitError(FacespanError):
    """Kept visits cannot be read or written, or one is no longer kept."""


def cause_of(error: BaseException) -> str:
    """A library's error as a phrase for one of our messages, with no error number or path."""
    text = getattr(error, "strerror", None) or str(error) or type(error).__name__
    return " ".join(text.split())
