"""A small ELF linker: relocatable objects in, a shared library or a flat image out."""

from translator.link.image import Image, link_image
from translator.link.library import link_library
from translator.link.objects import LinkError

__all__ = ["Image", "LinkError", "link_image", "link_library"]
