"""How other libraries take numbers that change. Each keeps all that it can from call to call."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np
from cv_cuda import lent

#: From one call's numbers to its result.
Call = Callable[[Any], Any]


def warp_opencv(frame: np.ndarray, planar: bool) -> Call:
    import cv2

    out = np.empty_like(frame)
    planes = list(zip(frame, out, strict=True)) if planar else [(frame, out)]

    def call(matrix: np.ndarray) -> np.ndarray:
        for source, target in planes:
            cv2.warpAffine(
                source, matrix, target.shape[1::-1], target, cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
            )
        return out

    return call


def faces_opencv(frame: np.ndarray, side: int) -> Call:
    import cv2

    out = np.empty((16, side, side, 3), np.uint8)

    def call(matrices: np.ndarray) -> np.ndarray:
        for matrix, face in zip(matrices, out, strict=True):
            cv2.warpAffine(
                frame, matrix, (side, side), face, cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
            )
        return out

    return call


def boxes_opencv(frame: np.ndarray, width: int, height: int) -> Call:
    import cv2

    out = np.empty((20, height, width, 3), np.uint8)

    def call(boxes: np.ndarray) -> np.ndarray:
        for (x0, y0, x1, y1), cut in zip(boxes.astype(int).tolist(), out, strict=True):
            cv2.resize(frame[y0:y1, x0:x1], (width, height), cut)
        return out

    return call


def boxes_torchvision(frame: Any, width: int, height: int) -> Call:
    import torch
    from torchvision.ops import roi_align

    def call(boxes: np.ndarray) -> Any:
        rows = torch.from_numpy(np.pad(boxes, ((0, 0), (1, 0)))).cuda()
        planes = frame.permute(2, 0, 1)[None].to(
            torch.float32, memory_format=torch.contiguous_format
        )
        return roi_align(planes.div_(255), rows, (height, width), 1.0, 1, True)

    return call


def _cvcuda() -> tuple[Any, Any]:
    import cvcuda
    import torch

    return cvcuda, torch


def warp_cvcuda(frame: Any) -> Call:
    cv, torch = _cvcuda()
    out = torch.empty_like(frame)
    source, target = (cv.as_tensor(lent(each[None]), "NHWC") for each in (frame, out))
    flags = int(cv.Interp.LINEAR) | int(cv.Interp.WARP_INVERSE_MAP)
    border = {"border_mode": cv.Border.CONSTANT, "border_value": np.zeros(1, np.float32)}

    def call(matrix: np.ndarray) -> Any:
        cv.warp_affine_into(target, source, matrix, flags, **border)
        return out

    return call


def warps_cvcuda(batch: Any, side: int) -> Call:
    cv, torch = _cvcuda()
    out = batch.new_empty((len(batch), side, side, 3))
    rows = torch.empty((len(batch), 6), device=batch.device)
    source, target = (cv.as_images(list(map(lent, each)), cv.Format.RGB8) for each in (batch, out))
    table = cv.as_tensor(lent(rows), "NC")
    flags = int(cv.Interp.LINEAR) | int(cv.Interp.WARP_INVERSE_MAP)
    border = {"border_mode": cv.Border.CONSTANT, "border_value": np.zeros(1, np.float32)}

    def call(matrices: np.ndarray) -> Any:
        rows.copy_(torch.from_numpy(matrices).view(-1, 6))
        cv.warp_affine_into(target, source, table, flags, **border)
        return out

    return call


def _to_tensor(cv: Any, target: Any, images: Any, size: tuple[int, int]) -> None:
    cv.resize_crop_convert_reformat_into(
        target, images, size, cv.Interp.LINEAR, (0, 0), scale=1 / 255, srcCast=False
    )


def boxes_cvcuda(frame: Any, width: int, height: int) -> Call:
    cv, torch = _cvcuda()
    pitch = frame.stride(0)

    def call(boxes: np.ndarray) -> Any:
        out = torch.empty((len(boxes), 3, height, width), device=frame.device)
        cuts = [
            lent(frame, (y1 - y0, x1 - x0, 3), y0 * pitch + 3 * x0)
            for x0, y0, x1, y1 in boxes.astype(int).tolist()
        ]
        images = cv.as_images(cuts, cv.Format.RGB8)
        _to_tensor(cv, cv.as_tensor(lent(out), "NCHW"), images, (width, height))
        return out

    return call


def photos_cvcuda(count: int, side: int) -> Call:
    cv, torch = _cvcuda()
    out = torch.empty((count, 3, side, side), device="cuda")
    target = cv.as_tensor(lent(out), "NCHW")

    def call(photos: list[Any]) -> Any:
        _to_tensor(cv, target, cv.as_images(list(map(lent, photos)), cv.Format.RGB8), (side, side))
        return out

    return call


def classify_cvcuda(count: int, side: int) -> Call:
    """Resizes the middle of each photo, which spares it the crop."""
    cv, torch = _cvcuda()
    small = torch.empty((count, side, side, 3), dtype=torch.uint8, device="cuda")
    out = torch.empty((count, 3, side, side), device="cuda")
    resized = cv.as_images(list(map(lent, small)), cv.Format.RGB8)
    batch, target = cv.as_tensor(lent(small), "NHWC"), cv.as_tensor(lent(out), "NCHW")

    def middle(height: int, width: int, _: int) -> tuple[int, ...]:
        kept = round(min(height, width) * side / 256)
        top, left = (height - kept) // 2, (width - kept) // 2
        return top, left, top + kept, left + kept

    def call(photos: list[Any]) -> Any:
        cv.hq_resize_into(
            resized,
            cv.as_images(list(map(lent, photos)), cv.Format.RGB8),
            antialias=True,
            roi=[middle(*photo.shape) for photo in photos],
            interpolation=cv.Interp.LINEAR,
        )
        _to_tensor(cv, target, batch, (side, side))
        return out

    return call
