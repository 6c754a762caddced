"""texloom.torch.Module, against plain calls of its pipeline."""

import io
import pickle
import subprocess
import sys
from pathlib import Path

import pytest

import texloom as tx

torch = pytest.importorskip("torch")
from texloom.torch import Module  # noqa: E402

P = tx.Pipeline()
PREP = P.letterbox(width=16, height=16).normalize(scale=1 / 255).layout("chw")
Dim = torch.export.Dim


@pytest.fixture(params=["cpu", "cuda"])
def place(request):
    if request.param == "cuda" and not torch.cuda.is_available():
        pytest.skip("there is no CUDA device")
    torch.compiler.reset()
    torch.manual_seed(0)
    return request.param


def frames(place, *shape):
    return torch.randint(0, 256, shape or (3, 20, 30, 3), dtype=torch.uint8, device=place)


def floats(place, *shape):
    return torch.rand(shape, device=place)


def boxes(place, count):
    return floats(place, count, 4) * 9 + torch.tensor([0, 0, 10, 10], device=place)


# Each gives the pipeline, the options of the source's Texture, the source, and the other arguments.
CALLS = {
    "plain": lambda p: (PREP, {}, frames(p), {}),
    "bgr": lambda p: (P.convert("rgb").convert("bfloat16"), {"format": "bgr8"}, frames(p), {}),
    "planar": lambda p: (P.resize(scale=0.5), {"layout": "nchw"}, floats(p, 2, 3, 8, 10), {}),
    "list": lambda p: (PREP, {}, [frames(p, 9, 7, 3), frames(p, 5, 12, 3)], {}),
    "planes": lambda p: (
        P.convert("rgb"),
        {"format": "nv12", "matrix": "bt709"},
        (frames(p, 8, 12), frames(p, 4, 6, 2)),
        {},
    ),
    "to nv12": lambda p: (P.convert("nv12", matrix="bt709"), {"format": "rgb8"}, frames(p), {}),
    "points": lambda p: (P.sample(), {}, floats(p, 9, 7, 3), {"points": floats(p, 11, 2) * 6}),
    "boxes": lambda p: (
        P.resize(width=4, height=6),
        {},
        frames(p),
        {"boxes": boxes(p, 5), "layer": torch.tensor([0, 2, 1, 1, 0], device=p).short()},
    ),
    "parameters": lambda p: (
        P.warp(tx.Parameter("m")).map("c * k", k=1),
        {},
        frames(p),
        {"parameters": {"m": floats(p, 3, 2, 3), "k": floats(p, 1)[0]}},
    ),
}


def plain_call(pipeline, texture, source, options):
    return pipeline(tx.Texture(source, **texture) if texture else source, **options)


def assert_same(found, expected):
    """A Program for any size may differ in the last bit."""
    torch.testing.assert_close(
        found, expected, rtol=0, atol=1e-4 if found.is_floating_point() else 1
    )


@pytest.mark.parametrize("call", CALLS)
def test_opcheck(place, call, monkeypatch):
    pipeline, texture, source, options = CALLS[call](place)
    operator, seen = torch.ops.texloom.run.default, []
    monkeypatch.setattr(
        torch.ops.texloom, "run", lambda *given: seen.append(given) or operator(*given)
    )
    found = Module(pipeline, **texture)(source, **options)
    monkeypatch.undo()
    assert_same(found, plain_call(pipeline, texture, source, options))
    assert set(torch.library.opcheck(operator, seen[0]).values()) == {"SUCCESS"}


@pytest.mark.parametrize("call", CALLS)
def test_it_exports_and_is_saved(place, call):
    pipeline, texture, source, options = CALLS[call](place)
    saved = io.BytesIO()
    torch.export.save(torch.export.export(Module(pipeline, **texture), (source,), options), saved)
    found = torch.export.load(saved).module()(source, **options)
    assert_same(found, plain_call(pipeline, texture, source, options))


def test_it_compiles_into_one_graph_with_a_model(place):
    model = torch.nn.Sequential(Module(PREP), torch.nn.Conv2d(3, 4, 3), torch.nn.ReLU()).to(place)
    compiled = torch.compile(model, fullgraph=True)
    for batch in frames(place), frames(place, 5, 9, 40, 3):
        torch.testing.assert_close(compiled(batch), model(batch), atol=1e-3, rtol=0)
    compiled(batch).sum().backward()
    assert model[1].weight.grad.abs().sum() > 0


@pytest.mark.parametrize(
    "pipeline",
    [PREP, P.median(), P.downsample(), P.pad(multiple=512), P.resize(shorter=16, longer=20)],
    ids=repr,
)
def test_every_size_gets_its_own_shape(place, pipeline):
    module = Module(pipeline)
    compiled = torch.compile(
        lambda x: torch.zeros(module(x).shape), fullgraph=True, dynamic=True, backend="aot_eager"
    )
    for shape in (2, 20, 30, 3), (5, 21, 20, 3), (3, 600, 7, 3):
        assert compiled(frames(place, *shape)).shape == pipeline(frames(place, *shape)).shape


def test_an_export_serves_any_batch_size_and_count_of_boxes(place):
    n, height, width = Dim("n"), Dim("height"), Dim("width")
    exported = torch.export.export(
        Module(PREP), (frames(place),), dynamic_shapes=[{0: n, 1: height, 2: width}]
    )
    batch = frames(place, 7, 11, 50, 3)
    assert_same(exported.module()(batch), PREP(batch))

    frame, cut = frames(place, 20, 30, 3), P.resize(width=4, height=6)
    free = {"source": None, "boxes": {0: n}}
    exported = torch.export.export(
        Module(cut), (frame,), {"boxes": boxes(place, 5)}, dynamic_shapes=free
    )
    more = boxes(place, 9)
    assert_same(exported.module()(frame, boxes=more), cut(frame, boxes=more))


def test_an_image_as_a_parameter(place):
    module = Module(P.map("c - dark", dark=tx.Parameter("dark")), images={"dark": {}})
    batch, dark = frames(place), floats(place, 20, 30)
    compiled = torch.compile(module, fullgraph=True, backend="aot_eager")
    assert_same(compiled(batch, parameters={"dark": dark}), batch - dark[..., None])


@pytest.mark.parametrize("place", ["cuda"], indirect=True)
def test_cuda_graphs_replay_with_new_contents(place):
    pipeline = P.warp(tx.Parameter("m")).median().normalize(scale=2)
    module, batch, matrix = Module(pipeline), frames(place), floats(place, 2, 3)
    module(batch, parameters={"m": matrix})
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        replayed = module(batch, parameters={"m": matrix})
    compiled = torch.compile(module, fullgraph=True, mode="reduce-overhead")
    for _ in range(4):
        batch.copy_(frames(place))
        matrix.copy_(floats(place, 2, 3))
        graph.replay()
        expected = pipeline(batch, parameters={"m": matrix})
        assert_same(replayed, expected)
        assert_same(compiled(batch, parameters={"m": matrix}), expected)


def test_gradients_are_refused_by_name():
    module, image = Module(P.blur()), torch.rand(8, 8, requires_grad=True)
    with pytest.raises(ValueError, match="no gradients"):
        module(image)
    exported = torch.export.export(module, (image.detach(),)).module()
    with pytest.raises(ValueError, match="no gradients"):
        exported(image).sum().backward()
    with pytest.raises(ValueError, match="no gradients"):
        torch.func.jvp(module, (image.detach(),), (image.detach(),))
    with torch.no_grad():
        assert_same(module(image), P.blur()(image))


def test_wrong_arguments_and_pickles():
    with pytest.raises(TypeError, match="expected a Pipeline, got str"):
        Module("median")
    with pytest.raises(TypeError, match="boxes must be a tensor, got list"):
        Module(PREP)(frames("cpu"), boxes=[[0, 0, 4, 4]])
    assert "letterbox" in repr(pickle.loads(pickle.dumps(Module(PREP))))


def test_texloom_alone_imports_no_torch():
    code = "import sys, texloom; assert 'torch' not in sys.modules"
    subprocess.run([sys.executable, "-c", code], cwd=Path(tx.__file__).parents[1], check=True)
