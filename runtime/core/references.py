"""Texture and surface references. One is a module's variable that holds an object."""

from __future__ import annotations

from runtime.core import stream_values
from runtime.core.handles import Handled
from runtime.core.modules import Module
from runtime.core.textures import Resource, Sampling, TextureObject


class Reference(Handled):
    def __init__(self, module: Module | None = None, name: str = "") -> None:
        """Without a module, no kernel can use it."""
        self.variable = module.variable(name) if module else None
        self._object: TextureObject | None = None
        super().__init__()
        if module:
            module.references[name] = self

    def bind(self, resource: Resource, sampling: Sampling) -> None:
        """Waits for the kernels that were launched with its last binding."""
        old = self._object
        if not self.variable or (old and (old.resource, old.sampling) == (resource, sampling)):
            return
        context = self.variable.context
        self._object = TextureObject(context, resource, sampling)
        context.wait_until_idle()
        stream_values.write(self.variable.start, 8, self._object.handle).submit_to(context.loader)
        context.loader.finish()
        if old:
            old.destroy()

    def destroy(self) -> None:
        super().destroy()
        if self._object and self._object.alive:
            self._object.destroy()
