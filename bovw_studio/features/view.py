"""An image as a model sees it: in parts, each of which can be hidden or given some heat."""

from abc import ABC, abstractmethod
from typing import Self

from bovw_studio.arrays import Array, Bools, Doubles, Floats, Image, Mask


class View(ABC):
    """An image as a model sees it, in parts such as patches, pixels or tiles."""

    @property
    @abstractmethod
    def mask_shape(self) -> tuple[int, ...]:
        """The rows and columns of its masks and heat-maps."""

    @property
    @abstractmethod
    def present(self) -> Bools:
        """Which parts are not hidden. Every array over the parts has this shape."""

    @abstractmethod
    def without(self, hidden: Bools) -> Self:
        """The view with these parts hidden."""

    @abstractmethod
    def touching(self, mask: Mask) -> Bools:
        """Which parts overlap a region of the image."""

    @abstractmethod
    def spread(self, values: Doubles) -> Floats:
        """A heat-map in which each part's value is shared among its pixels."""

    def hiding(self, mask: Mask) -> Self:
        """The view with a region of the image hidden."""
        return self.without(self.touching(mask))

    def picture(self, image: Image) -> Image:
        """What to draw a heat-map over, given the image that this is a view of."""
        return image


class Encoded(View):
    """The view that a feature extractor gives."""

    @abstractmethod
    def counts(self) -> Array:
        """How much the image has of each feature."""
