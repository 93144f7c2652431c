"""A small network that lives in one file of a model folder, along with its own description."""

from pathlib import Path
from typing import ClassVar, Self

from pydantic import BaseModel
from safetensors import safe_open
from safetensors.torch import load_file, save_file
from torch import nn

from generation.artifacts.folder import ModelFolder, PartName
from generation.errors import SommelierError


class Part(nn.Module):
    About: ClassVar[type[BaseModel]]
    """All that it takes to build the network before its weights are read."""
    about: BaseModel

    @classmethod
    def of(cls, model: ModelFolder, name: PartName) -> Self:
        if not (path := model.part(name)):
            command = f"sommelier train --engine {name} --corpus {model.manifest.corpus}"
            raise SommelierError(f"The {name} engine has not been trained. Run: {command}")
        with safe_open(path, "pt") as file:
            part = cls(cls.About.model_validate_json(file.metadata()["about"]))
        part.load_state_dict(load_file(path))
        return part.eval()

    def save(self, path: Path) -> None:
        halved = {name: weight.half().cpu() for name, weight in self.state_dict().items()}
        save_file(halved, path, metadata={"about": self.about.model_dump_json()})
