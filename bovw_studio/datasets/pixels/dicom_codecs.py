"""A decoder plug-in for pydicom, for the compressions that imagecodecs has and Pillow lacks."""

import imagecodecs
import numpy as np
from pydicom import pixels, uid
from pydicom.pixels.decoders.base import DecodeRunner

_JPEG = (uid.JPEGExtended12Bit, uid.JPEGLossless, uid.JPEGLosslessSV1)
_SYNTAXES = (*_JPEG, *uid.JPEGLSTransferSyntaxes, uid.JPEG2000Lossless, uid.JPEG2000)
_SYNTAXES += (uid.HTJ2KLossless, uid.HTJ2KLosslessRPCL, uid.HTJ2K)


def register() -> None:
    """Offer this module to pydicom, after its own plug-ins."""
    for syntax in _SYNTAXES:
        pixels.get_decoder(syntax).add_plugin("imagecodecs", (__name__, decode_frame.__name__))


def is_available(syntax: str) -> bool:
    """Tell pydicom whether this plug-in decodes a transfer syntax."""
    return syntax in _SYNTAXES


def decode_frame(source: bytes, runner: DecodeRunner) -> bytes:
    """Return a frame's samples as they are stored, colour by pixel. pydicom converts the colours."""
    if runner.transfer_syntax in _JPEG:
        same = "RGB" if runner.samples_per_pixel == 3 else None
        values = imagecodecs.jpeg8_decode(source, colorspace=same, outcolorspace=same)
    elif runner.transfer_syntax in uid.JPEGLSTransferSyntaxes:
        values = imagecodecs.jpegls_decode(source)
    else:
        values = imagecodecs.jpeg2k_decode(source)
        if runner.photometric_interpretation in ("YBR_ICT", "YBR_RCT"):
            runner.set_option("photometric_interpretation", "RGB")
    is_planar = values.ndim == 3 and values.shape[0] == 3 != values.shape[2]
    runner.set_option("planar_configuration", int(is_planar))
    runner.set_option("bits_allocated", 8 * values.itemsize)
    return np.ascontiguousarray(values).tobytes()
