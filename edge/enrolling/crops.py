"""Between a face in a frame and the crop that the gallery keeps."""

import numpy as np

from edge.finding.face import CENTRE, Face, Placement, as_complex, as_pairs
from edge.gallery.records import CROP_SIZE, Crop
from edge.model import Model, View
from edge.picture import Picture

KEPT = Placement.square(CENTRE - 4j, 150, CROP_SIZE)  # The whole head, for any later features.


def crop_of(picture: Picture, face: Face) -> Crop:
    placement = KEPT.within(face.placement)
    points = as_pairs(placement.inverse().place(face.points)).astype(np.float32)
    return Crop(picture.cut_in_colour(placement, CROP_SIZE), points)


def face_in(crop: Crop) -> Face:
    return Face(as_complex(crop.points), 1.0)


def view_of(model: Model, crop: Crop) -> View:
    return model.view(Picture(crop.image), face_in(crop))
