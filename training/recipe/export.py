"""Writes the networks as the engine runs them."""

import tempfile
from pathlib import Path

import onnx
import torch
from onnxruntime.quantization import QuantType, quantize_dynamic
from torch import Tensor, nn

from .alphabet import SCRIPTS
from .detector import Detector
from .lines import HEIGHT
from .recogniser import FRAME_CHANNELS, Recogniser


class _Bytes(nn.Module):
    """The detector, with bytes in and out."""

    def __init__(self, network: Detector) -> None:
        super().__init__()
        self.network = network

    def forward(self, grey: Tensor) -> Tensor:
        maps: Tensor = (self.network(grey.float()).sigmoid() * 255 + 0.5).to(torch.uint8)
        return maps


class _Chances(nn.Module):
    """The recogniser, with chances for logits, and each letter's weights summed."""

    def __init__(self, network: Recogniser) -> None:
        super().__init__()
        parts, summed = network.letters_head, nn.Linear(FRAME_CHANNELS, len(network.alphabet.classes) + 1)
        summed.load_state_dict(
            {"weight": parts.get_buffer("parts") @ parts.get_parameter("weight"), "bias": parts.get_parameter("bias")}
        )
        network.letters_head = summed
        self.network = network

    def forward(self, pixels: Tensor) -> tuple[Tensor, Tensor]:
        letters, scripts = self.network(pixels)
        return letters.softmax(-1), scripts.softmax(-1)


def detector(network: Detector, folder: Path) -> None:
    sides = {2: "height", 3: "width"}
    example = (torch.zeros(1, 1, 64, 64, dtype=torch.uint8),)
    torch.onnx.export(
        _Bytes(network).eval(),
        example,
        folder / "detector.onnx",
        input_names=["grey"],
        output_names=["maps"],
        dynamic_axes={"grey": sides, "maps": {2: "rows", 3: "columns"}},
        opset_version=17,
        dynamo=False,
    )


def recogniser(network: Recogniser, name: str, folder: Path) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        floats = Path(scratch, "floats.onnx")
        torch.onnx.export(
            _Chances(network).eval(),
            (torch.zeros(1, 1, HEIGHT, 256),),
            floats,
            input_names=["pixels"],
            output_names=["letters", "scripts"],
            dynamic_axes={"pixels": {3: "width"}, "letters": {0: "frames"}, "scripts": {0: "steps"}},
            opset_version=17,
            dynamo=False,
        )
        # Weights keep to 7 bits, since AVX2 would saturate on more. The scripts' layer is too small to gain.
        small = [node.name for node in onnx.load(floats).graph.node if "scripts_head" in node.name]
        quantize_dynamic(
            floats,
            folder / f"{name}.onnx",
            ["MatMul"],
            per_channel=True,
            reduce_range=True,
            weight_type=QuantType.QInt8,
            nodes_to_exclude=small + [node + "_MatMul" for node in small],
        )
    (folder / f"{name}.txt").write_text("".join(network.alphabet.classes) + "\n", "utf-8")
    (folder / "scripts.txt").write_text("\n".join(SCRIPTS) + "\n", "utf-8")
