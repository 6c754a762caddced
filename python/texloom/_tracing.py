"""Refusals of calls that a tracer or a transform would get wrong, since it cannot see into them."""

from __future__ import annotations

import inspect
import sys
from typing import Any, NoReturn

_CUSTOM_OP = "call it outside the model, or use texloom.torch.Module"


def _refuse(recorder: str, remedy: str) -> NoReturn:
    raise TypeError(f"[texture] {recorder} cannot see into a call of Texloom; {remedy}")


def require_no_stand_in(value: Any) -> None:
    """Raises for what JAX or torch.fx passes in place of an array."""
    if isinstance(value, getattr(sys.modules.get("jax.core"), "Tracer", ())):
        _refuse("jax.jit, jax.vmap or jax.grad", "call it outside, or through jax.pure_callback")
    if isinstance(value, getattr(sys.modules.get("torch.fx"), "Proxy", ())):
        _refuse("torch.fx.symbolic_trace", "call it outside, or in a function with torch.fx.wrap")


def _is_traced_whole(torch: Any) -> bool:
    """Whether the call is inside an autograd Function that becomes one node of the trace."""
    frame = inspect.currentframe()
    while frame := frame and frame.f_back:
        if frame.f_code is torch.autograd.Function.apply.__code__ and (
            hasattr(frame.f_locals["cls"], "symbolic") or not torch.onnx.is_in_onnx_export()
        ):
            return True
    return False


def require_eager(torch: Any, tensor: Any) -> None:
    """Raises if PyTorch records what happens to the tensor, or carries more than its values."""
    if torch._C._is_tracing() and not _is_traced_whole(torch):
        onnx = torch.onnx.is_in_onnx_export()
        _refuse("torch.onnx.export" if onnx else "torch.jit.trace", _CUSTOM_OP)
    proxies = sys.modules.get("torch.fx.experimental.proxy_tensor")
    if getattr(proxies, "get_proxy_mode", lambda: None)():
        _refuse("torch.export, torch.onnx.export or make_fx", _CUSTOM_OP)
    if isinstance(tensor, torch._subclasses.FakeTensor):
        _refuse("torch.export or FakeTensorMode", _CUSTOM_OP)
    functorch = torch._C._functorch
    if functorch.is_batchedtensor(tensor):
        _refuse("torch.vmap", "give it the whole batch instead")
    if functorch.is_functorch_wrapped_tensor(tensor):
        _refuse("a transform of torch.func", _CUSTOM_OP)
    if torch.autograd.forward_ad.unpack_dual(tensor).tangent is not None:
        raise ValueError(
            "[texture] Texloom computes no gradients, got a dual tensor of forward-mode AD; "
            "pass tensor.detach()"
        )
