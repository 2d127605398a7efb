"""Models from a notebook as functions of a batch of images: PyTorch's, scikit-learn's and any callable.

They are told apart by their methods, so none of those libraries is imported unless it is in use.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np
import PIL.Image

from bovw_studio.arrays import Image
from bovw_studio.errors import SettingsError

Transform = Callable[[PIL.Image.Image], Any]


@dataclass(frozen=True)
class LiveModel:
    """A model in memory, ready to be called with uint8 RGB images."""

    name: str
    call: Callable[[Any], Any]
    labels: tuple[str, ...] = ()
    """Those that the model itself holds."""
    takes_list: bool = False
    """Whether it gets a list of images even where they would make one array."""
    gives_logits: bool = False


def live_model(model: Any, transform: Transform | None) -> LiveModel:
    """Wrap a model. `transform` turns one PIL image into its input, as it did in training."""
    name = getattr(model, "__name__", type(model).__name__)
    if hasattr(model, "forward") and hasattr(model, "modules"):
        if not transform:
            raise SettingsError(
                f"{name} is a PyTorch module, and needs the argument “transform”: the function that "
                "turned a PIL image into its input in validation."
            )
        named = getattr(getattr(model, "config", None), "id2label", None) or {}
        labels = tuple(str(named[at]) for at in sorted(named))
        return LiveModel(
            name, lambda images: _run_module(model, transform, images), labels, True, True
        )

    method = getattr(model, "predict_proba", None) or getattr(model, "decision_function", None)
    if not callable(method or model):
        raise SettingsError(
            f"The argument “model” is a {name}, which gives no scores. Give a file, a PyTorch module, "
            "an estimator with predict_proba, or a function."
        )

    def call(images: Sequence[Image]) -> Any:
        batch: Any = images
        if transform:
            batch = _stacked([transform(PIL.Image.fromarray(each)) for each in images])
        if hasattr(model, "n_features_in_"):
            batch = np.reshape(batch, (len(images), -1))
        return _as_array((method or model)(batch))

    labels = tuple(map(str, getattr(model, "classes_", ())))
    is_margin = bool(method) and not hasattr(model, "predict_proba")
    return LiveModel(name, call, labels, bool(transform), is_margin)


def _run_module(module: Any, transform: Transform, images: Sequence[Image]) -> Any:
    import torch

    batch = torch.as_tensor(_stacked([transform(PIL.Image.fromarray(each)) for each in images]))
    if (weight := next(module.parameters(), None)) is not None:
        batch = batch.to(weight.device, weight.dtype if batch.is_floating_point() else batch.dtype)
    with _evaluating(module), torch.no_grad():
        return _as_array(module(batch))


@contextmanager
def _evaluating(module: Any) -> Iterator[None]:
    """Switch dropout and batch statistics off, and then put back the mode of each part."""
    modes = [(part, part.training) for part in module.modules()]
    module.eval()
    try:
        yield
    finally:
        for part, mode in modes:
            part.training = mode


def _stacked(inputs: Sequence[Any]) -> Any:
    if isinstance(inputs[0], Mapping):  # A processor of Hugging Face gives a batch of one.
        inputs = [each["pixel_values"][0] for each in inputs]
    if not hasattr(inputs[0], "detach"):
        return np.array([*map(np.asarray, inputs)])
    import torch

    return torch.stack(list(inputs))


def _as_array(outputs: Any) -> Any:
    if isinstance(outputs, Mapping):
        outputs = outputs["logits"]
    elif isinstance(outputs, tuple) and hasattr(outputs[0], "detach"):
        outputs = outputs[0]
    return outputs.detach().cpu().double().numpy() if hasattr(outputs, "detach") else outputs
