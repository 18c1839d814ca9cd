"""Makes the extension's operators PyTorch's."""

from __future__ import annotations

import os
from collections.abc import Callable
from itertools import zip_longest
from typing import Any

import torch
from torch import Tensor
from torch.autograd.function import once_differentiable

from .. import _native, _nvrtc

Tensors = tuple[Tensor, ...]
Gradients = tuple[Tensor | None, ...]

_LIBRARY = torch.library.Library("rastrum", "DEF")
_PLAIN = (Tensor, torch.nn.Parameter)

# Only a driver that is too old for the shipped kernels needs it.
_nvrtc.announce()

# With a seed, tensors on the CPU go through the GPU's kernels on the emulator.
emulator_seed = int(seed) if (seed := os.environ.get("RASTRUM_EMULATOR_SEED")) else None


class Operator:
    """`torch.ops.rastrum.NAME`, whose arguments are tensors on one device and then options.

    `allocate` takes the same arguments and returns empty outputs, which is also all that tracing
    needs. An output that is not wanted has no elements.
    """

    def __init__(self, arguments: str, outputs: int, allocate: Callable[..., Tensors]):
        self._name = name = allocate.__name__.lstrip("_")
        self._allocate = allocate
        _LIBRARY.define(f"{name}({arguments}) -> ({', '.join(['Tensor'] * outputs)})")
        _LIBRARY.impl(name, self._run, "CompositeExplicitAutograd")
        self.registered = getattr(torch.ops.rastrum, name).default
        torch.library.register_fake(self.registered, self._fake, lib=_LIBRARY)
        self._eager: Callable[..., Any] = self._run

    def __call__(self, *args: Any) -> Any:
        # The dispatcher costs more than a small step's kernels, so only tracing goes through it.
        if (
            torch.compiler.is_compiling()
            or torch._C._len_torch_dispatch_stack()
            or type(args[0]) not in _PLAIN
        ):
            return self.registered(*args)
        return (self._eager if torch.is_grad_enabled() else self._run)(*args)

    def differentiable(self, save: Callable[..., None], backward: Callable[..., Gradients]) -> None:
        """`save(ctx, inputs, output)` keeps what `backward(ctx, *grads)` needs. A grad may be None."""

        def setup(ctx: Any, inputs: tuple[Any, ...], output: Any) -> None:
            ctx.set_materialize_grads(False)
            save(ctx, inputs, output)

        def forward(ctx: Any, *args: Any) -> Any:
            output = self._run(*args)
            setup(ctx, args, output)
            return output

        def all_gradients(ctx: Any, *grads: Tensor | None) -> Gradients:
            if torch.is_grad_enabled():
                return once(ctx, *grads)
            found = backward(ctx, *grads) if any(it is not None for it in grads) else ()
            pairs = zip_longest(found, ctx.needs_input_grad)
            return tuple([grad if needed else None for grad, needed in pairs])

        # Under `create_graph`, this makes a second derivative an error and not a silent 0.
        once: Callable[..., Gradients] = once_differentiable(all_gradients)
        methods = {"forward": staticmethod(forward), "backward": staticmethod(all_gradients)}
        function: Any = type(f"Rastrum{self._name.title()}", (torch.autograd.Function,), methods)
        self._eager = function.apply
        torch.library.register_autograd(
            self.registered, all_gradients, setup_context=setup, lib=_LIBRARY
        )

    def _fake(self, *args: Any) -> Any:
        outputs = self._allocate(*args)
        return outputs if len(outputs) > 1 else outputs[0]

    def _run(self, *args: Any) -> Any:
        outputs, ordinal = self._allocate(*args), args[0].get_device()
        gpu = None if ordinal < 0 else (ordinal, torch._C._cuda_getCurrentRawStream(ordinal))
        place = gpu, emulator_seed, torch.are_deterministic_algorithms_enabled()
        _native.run_operator(self._name, args, outputs, place)
        return outputs if len(outputs) > 1 else outputs[0]


def operator(arguments: str, outputs: int = 1) -> Callable[[Callable[..., Tensors]], Operator]:
    """Declares an operator by its `allocate`, and the arguments of its schema."""
    return lambda allocate: Operator(arguments, outputs, allocate)


def gradient_for(tensor: Tensor | None, wanted: bool, like: Tensor) -> Tensor:
    """An empty gradient of `tensor`, or else one without elements."""
    return like.new_empty(tensor.shape if wanted and tensor is not None else 0)
