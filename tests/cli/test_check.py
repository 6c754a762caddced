"""`texloom check`, and which devices are handed out, under drivers with faults of our making."""

import os
import re
import signal
import subprocess
from pathlib import Path

import numpy as np
import pytest

DRIVERS = Path(__file__).parent / "drivers"
SOURCE = Path(__file__).resolve().parents[2] / "src"
SHAPES = {"upsample": "resize", "undistort": "gather", "warp": "gather", "sample": "gather"}
SHAPES |= {"minimum": "median", "percentile": "median", "downsample": "block_reducer"}
FULL = os.environ.get("TEXLOOM_TEST_DEPTH") == "full"


def rows(report):
    """The verdict and the method of each family."""
    found = re.findall(r"^  (\S+) +(\S+) *(.*)$", report, re.MULTILINE)
    return {family: (verdict, method) for family, verdict, method in found}


def verdicts(report):
    return {verdict for verdict, _ in rows(report).values()}


def methods_of(back_end):
    return (SOURCE / back_end / "methods.cpp").read_text()


def methods_run(report, detail):
    """Each shape of pass with each of its methods, less what matches `detail`."""
    found = {(family.partition("/")[0], method) for family, (_, method) in rows(report).items()}
    # Native textures run the methods of every shape.
    found = {(step, method) for step, method in found if step != "native"}
    return {(SHAPES.get(step, step), re.sub(detail, "", method)) for step, method in found}


def chosen(result):
    return re.search(r"^(\S+) .*\(auto\)$", result.stdout, re.MULTILINE)[1]


@pytest.fixture(scope="session")
def libraries(tmp_path_factory):
    folder = tmp_path_factory.mktemp("drivers")
    for source, name in [("opencl.c", "quirks.so"), ("cuda.c", "libcuda.so.1")]:
        command = ["cc", "-shared", "-fPIC", DRIVERS / source, "-o", folder / name]
        subprocess.run([*command, "-Wl,--no-as-needed", "-lOpenCL"], check=True)
    return folder


@pytest.fixture
def quirky(texloom, libraries, tmp_path):
    """The environment of a machine whose only device is PoCL, with the quirks of opencl.c."""
    pocl = Path("/etc/OpenCL/vendors/pocl.icd")
    if not pocl.exists():
        pytest.skip("PoCL is absent")

    def environment(quirks, **more):
        return os.environ | {
            "QUIRKS": quirks,
            "LD_PRELOAD": str(libraries / "quirks.so"),
            "OCL_ICD_VENDORS": str(pocl),
            "CUDA_VISIBLE_DEVICES": "",
            "TEXLOOM_CACHE_DIR": str(tmp_path / "cache"),
            **more,
        }

    return environment


def test_the_cpu_passes_with_each_of_its_methods(texloom):
    report = texloom("check", "cpu").stdout
    assert re.match(r"texloom +\d.*\nsystem +\S.*\n\ndevice +cpu\nhardware .*\ncompiler ", report)
    assert verdicts(report) == {"ok"}
    assert report.endswith(
        f"passed    {len(rows(report))} of {len(rows(report))} families are right\n"
    )
    lists = re.findall(r"Method (\w+)_methods\[\] = (.*?)};", methods_of("cpu"), re.DOTALL)
    listed = {(shape, name) for shape, text in lists for name in re.findall(r'"(.+?)"', text)}
    # It is chosen by the strides of each run, so no plan names it.
    assert methods_run(report, r",.*") == listed - {("point", "reordering")}


def test_every_device_is_checked_unless_one_is_named(texloom, device_names):
    only = [] if FULL else ["--only", "point/from-srgb"]
    report = subprocess.run(texloom.command("check", *only), capture_output=True, text=True)
    assert report.returncode == 0, report.stdout
    assert re.findall(r"^device +(.*)", report.stdout, re.MULTILINE) == device_names


def test_wrong_calls(texloom):
    assert "got 'tpu'" in texloom.refuses(2, "check", "tpu")
    assert "median/3-bytes" in texloom.refuses(2, "check", "--only", "mode")
    assert "[opencl]" in texloom.refuses(1, "check", "opencl:999")


def test_no_family_passes_if_kernels_do_nothing_and_each_method_has_one(texloom, quirky):
    result = texloom.call("check", "opencl", env=quirky("idle"))
    assert (result.returncode, verdicts(result.stdout)) == (1, {"WRONG"})
    # A kind of method has variants for its weights and taps, and for the length of its runs.
    kinds = methods_run(result.stdout, r"\d+|,? with integer weights|, computed taps")
    kinds = {(shape, method) for shape, method in kinds if shape != "cast"}
    assert len(kinds) == methods_of("gpu").count('.cl",'), sorted(kinds)


@pytest.mark.parametrize(
    ("quirk", "fault"),
    [
        ("wrong", r"1 of 31008 samples are wrong; x 0, y 0, z 0, channel 0 of image 1 is "),
        ("stray", r"byte 124543 is written, in a result of 124032"),
    ],
)
def test_one_wrong_bit_fails_and_the_device_is_then_refused(texloom, quirky, quirk, fault):
    result = texloom.call("check", "opencl", "--only", "point/from-srgb", env=quirky(quirk))
    assert (result.returncode, verdicts(result.stdout)) == (1, {"WRONG"})
    assert fault in result.stdout
    assert re.search(r"^driver +Portable Computing Language \d", result.stdout, re.MULTILINE)

    explain = ["explain", "--shape", "4,4"]
    assert fault in texloom.refuses(1, *explain, device="opencl", env=quirky(""))
    texloom(*explain, device="unchecked:opencl", env=quirky(""))
    texloom(*explain, device="opencl", env=quirky("updated"))


def test_a_crash_is_reported_and_the_rest_is_checked(texloom, quirky):
    result = texloom.call("check", "--only", "median/17", env=quirky("crash"))
    assert result.returncode == 1
    cpu, opencl = result.stdout.split("device    opencl:0")
    assert verdicts(cpu) == {"ok"}
    assert rows(opencl) == {"median/17-bytes": ("CRASHED", ""), "median/17-words": ("CRASHED", "")}
    assert "in median/17-bytes, the process crashed" in texloom("devices", env=quirky("")).stdout


def test_auto_checks_a_gpu_once(texloom, quirky):
    assert chosen(texloom("devices", env=quirky("gpu"))) == "opencl:0"
    again = texloom("devices", env=quirky("gpu broken"))
    assert (chosen(again), again.stderr) == ("opencl:0", "")
    assert chosen(texloom("devices", env=quirky("gpu broken updated"))) == "cpu"


def test_auto_passes_over_a_gpu_that_is_wrong(texloom, quirky, noise):
    for quirks in ["gpu wrong", "gpu"]:
        result = texloom("devices", env=quirky(quirks))
        assert chosen(result) == "cpu"
        assert re.search(r"unusable +opencl:0: .* samples are wrong", result.stdout)
        assert re.fullmatch(r"texloom: auto passes over opencl:0: .* are wrong.*\n", result.stderr)
    source = noise(5, 7)
    result = texloom.apply(source, "upsample", device="auto", env=quirky("gpu wrong"))
    np.testing.assert_array_equal(result, source.repeat(2, 0).repeat(2, 1))


@pytest.mark.parametrize("cache", ["cache", "", "/dev/null/cache"])
def test_a_named_device_of_an_untested_driver_is_checked_first(texloom, quirky, cache):
    environment = quirky("untested wrong", TEXLOOM_CACHE_DIR=cache)
    result = texloom.call("explain", "--shape", "4,4", device="opencl", env=environment)
    assert result.returncode == 1
    assert "failed its check: in point/from-srgb" in result.stderr


def test_rusticl_is_refused_until_it_has_passed_the_whole_check(texloom, quirky):
    texloom("check", "opencl", "--only", "point/from-srgb", env=quirky("gpu rusticl"))
    result = texloom("devices", env=quirky("gpu rusticl"))
    assert chosen(result) == "cpu"
    assert "used only once `texloom check opencl:0` has passed" in result.stdout


def test_a_check_that_crashed_has_failed(texloom, quirky):
    assert texloom.call("devices", env=quirky("gpu crash")).returncode == -signal.SIGABRT
    result = texloom("devices", env=quirky("gpu crash"))
    assert chosen(result) == "cpu"
    assert "in median/3-bytes, the process crashed" in result.stderr


def test_an_interruption_an_error_or_a_damaged_file_is_no_verdict(texloom, quirky):
    assert texloom.call("devices", env=quirky("gpu stop")).returncode == -signal.SIGTERM
    assert "does not compile" in texloom("devices", env=quirky("gpu broken")).stderr
    (verdict,) = Path("cache/checks").iterdir()
    assert verdict.read_text() == ""
    verdict.write_text("failed: in poi")
    assert chosen(texloom("devices", env=quirky("gpu"))) == "opencl:0"


def test_a_check_in_another_process_is_no_crash(texloom, quirky):
    options = {"env": quirky("gpu"), "stdout": subprocess.PIPE, "text": True}
    runs = [subprocess.Popen(texloom.command("devices"), **options) for _ in range(3)]
    for run in runs:
        assert re.search(r"opencl:0 .*\(auto\)", run.communicate(timeout=120)[0])


@pytest.mark.skipif(not FULL, reason="it compiles every family")
def test_passing_the_whole_check_clears_a_failure(texloom, quirky):
    failed = texloom.call("check", "--only", "point/from-srgb", env=quirky("gpu rusticl wrong"))
    assert failed.returncode == 1
    subprocess.run(texloom.command("check", "opencl"), env=quirky("gpu rusticl"), check=True)
    assert chosen(texloom("devices", env=quirky("gpu rusticl"))) == "opencl:0"


def test_auto_passes_over_a_cuda_device_that_cannot_compile(texloom, quirky, libraries):
    environment = quirky("", LD_LIBRARY_PATH=str(libraries))
    result = texloom("devices", env=environment)
    assert chosen(result) == "cpu"
    why = r"cuda:0: NVRTC compiles the kernels, and no libnvrtc.so.12 for sm_30 .*-cu12.*\n"
    assert re.fullmatch(f"texloom: auto passes over {why}", result.stderr)
    assert re.search(f"unusable +{why}", result.stdout)
    assert "sm_30" in texloom.refuses(
        1, "explain", "--shape", "4,4", device="cuda", env=environment
    )
    assert chosen(texloom("devices", env=environment | {"QUIRKS": "gpu"})) == "opencl:0"


def test_an_embedded_profile_is_told_what_it_lacks(texloom, quirky):
    error = texloom.refuses(1, "explain", "--shape", "4,4", device="opencl", env=quirky("embedded"))
    assert "an embedded profile, lacks: 64-bit integers (cles_khr_int64)" in error


LIMITS = ["few-threads=16 few-arguments=256", "little-memory=20480 hidden-memory=4096"]


@pytest.mark.parametrize("limits", LIMITS)
def test_every_family_is_launched_within_the_limits(texloom, quirky, limits):
    result = texloom.call("check", "opencl", env=quirky(f"idle {limits}"))
    assert verdicts(result.stdout) == {"WRONG"}, result.stdout


def test_a_median_that_loses_its_method_is_right(texloom, quirky):
    report = texloom("check", "opencl", "--only", "median/3-bytes", env=quirky(LIMITS[0])).stdout
    assert rows(report) == {"median/3-bytes": ("ok", "sliding ranks")}


def test_too_little_local_memory_is_named(texloom, quirky):
    result = texloom.call(
        "check", "opencl", "--only", "median/70", env=quirky("little-memory=1024")
    )
    assert verdicts(result.stdout) == {"ERROR"}
    assert "16384 bytes of local memory" in result.stdout


@pytest.mark.skipif(not FULL, reason="it compiles every family")
@pytest.mark.parametrize("threads", ["16", "1"])
def test_every_family_is_right_in_small_workgroups(texloom, quirky, threads):
    environment = quirky("", POCL_MAX_WORK_GROUP_SIZE=threads)
    subprocess.run(texloom.command("check", "opencl"), env=environment, check=True)
