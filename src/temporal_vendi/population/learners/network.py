"""An MLP of stable-baselines3, run and differentiated in numpy, without torch's overhead."""

import numpy as np
import torch


class Network:
    """Linear layers with tanh or ReLU between them, as views of torch's parameters.

    Attributes:
        tensors: Those parameters.
    """

    def __init__(self, *modules: torch.nn.Module) -> None:
        self.tensors = [tensor for module in modules for tensor in module.parameters()]
        values = [tensor.detach().numpy() for tensor in self.tensors]
        self._layers = list(zip(values[::2], values[1::2], strict=True))
        self._is_relu = any(isinstance(part, torch.nn.ReLU) for part in modules[0].modules())
        self._inputs: list[np.ndarray] = []

    def __call__(self, x: np.ndarray) -> np.ndarray:
        """From (n, inputs) to the last linear layer's (n, outputs)."""
        self._inputs = []
        for weight, bias in self._layers:
            if self._inputs and self._is_relu:
                np.maximum(x, np.zeros(x.shape, x.dtype), out=x)  # twice as fast as with a scalar
            elif self._inputs:
                np.tanh(x, out=x)
            self._inputs.append(x)
            x = x @ weight.T
            x += bias
        return x

    def backward(self, slope: np.ndarray) -> list[np.ndarray]:
        """Each parameter's gradient, from the (n, outputs) one of the last call's result."""
        ones = np.ones(len(slope), np.float32)
        pairs = zip(self._slopes(slope), self._inputs, strict=True)
        return [gradient for s, x in pairs for gradient in (s.T @ x, ones @ s)]

    def input_slope(self, slope: np.ndarray) -> np.ndarray:
        """The (n, inputs) gradient of the last call's input, from that of its result."""
        return self._slopes(slope)[0] @ self._layers[0][0]

    def _slopes(self, slope: np.ndarray) -> list[np.ndarray]:
        """The gradient of each linear layer's result."""
        slopes = [slope]
        for (weight, _), x in zip(self._layers[:0:-1], self._inputs[:0:-1], strict=True):
            slopes.insert(0, np.dot(slopes[0], weight))
            slopes[0] *= x > 0 if self._is_relu else 1 - x * x
        return slopes
