"""Limits, time limits, Ctrl-C and a lack of memory."""

import signal
import sys
import threading
import time

import drypoint
import pytest
from test_processes import run_alone

NOISE = """<svg xmlns="http://www.w3.org/2000/svg" width="99" height="99">
  <filter id="f"><feTurbulence baseFrequency=".9" numOctaves="8"/><feOffset/></filter>
  <rect width="99" height="99" filter="url(#f)"/></svg>"""
NESTED = """<svg xmlns="http://www.w3.org/2000/svg" width="99" height="99"><g opacity=".5"><g opacity=".5">
  <path d="M0 0L99 99" stroke="red" stroke-dasharray="1"/><path d="M0 0H9V9"/></g></g></svg>"""


@pytest.mark.parametrize(
    ("svg", "limit"),
    [(NOISE, name) for name in ("max_pixels", "max_work", "max_texture_bytes", "max_file_bytes", "max_filter_steps")]
    + [(NESTED, name) for name in ("max_dashes", "max_layer_depth", "max_depth")],
    ids=lambda value: value if value.startswith("max") else "",
)
def test_a_limit_can_be_set_and_is_named(svg, limit):
    with pytest.raises(drypoint.Error, match=limit):
        drypoint.draw(svg, **{limit: 1})
    assert drypoint.draw(svg, **{limit: 1e12 if limit == "max_work" else 1e5 if limit == "max_depth" else 1e9}).any()


def test_limits_are_checked(tmp_path):
    with pytest.raises(drypoint.DrawError, match="max_output_bytes"):
        drypoint.Scene.from_svg(NOISE).save(tmp_path / "a.png", max_output_bytes=99)
    assert not list(tmp_path.iterdir())
    with pytest.raises(TypeError, match="max_nonsense"):
        drypoint.draw(NOISE, max_nonsense=1)
    with pytest.raises(drypoint.ArgumentError, match="read already"):
        drypoint.draw(drypoint.Scene(1, 1), max_file_bytes=1)


def test_only_a_file_is_distrusted_with_its_size():
    with pytest.raises(drypoint.DrawError, match="max_pixels"):
        drypoint.Scene.from_svg('<svg width="9000" height="9000"/>').encode(colors=2)
    assert drypoint.draw(drypoint.Scene(9000, 9000), premultiplied=True).shape == (9000, 9000, 4)


def test_text_that_is_not_svg_is_never_opened(tmp_path):
    (tmp_path / "upload").write_text(NESTED)
    for text in str(tmp_path / "upload"), "", "just some words":
        with pytest.raises(drypoint.SvgError, match="neither SVG text nor"):
            drypoint.draw(text)
    assert drypoint.draw(tmp_path / "upload").any()


def test_a_timeout(tmp_path):
    with pytest.raises(drypoint.TimeLimitError):
        drypoint.draw(NOISE, width=30_000, timeout=0.05)
    with pytest.raises(TimeoutError):
        drypoint.Scene.from_svg(NOISE).save(tmp_path / "a.png", width=100_000, timeout=0.05)
    assert not list(tmp_path.iterdir())


def long_save(folder):
    drypoint.Scene.from_svg(NOISE).save(folder / "a.png", width=100_000)


def long_draw(_):
    drypoint.draw(NOISE, width=30_000)


@pytest.mark.skipif(sys.platform == "win32", reason="it needs pthread_kill")
@pytest.mark.parametrize("job", [long_save, long_draw])
def test_ctrl_c_stops_a_long_job(job, tmp_path):
    timer = threading.Timer(0.3, signal.pthread_kill, (threading.get_ident(), signal.SIGINT))
    previous, started = signal.signal(signal.SIGINT, signal.default_int_handler), time.monotonic()
    try:
        timer.start()
        with pytest.raises(KeyboardInterrupt):
            job(tmp_path)
    finally:
        timer.cancel()
        signal.signal(signal.SIGINT, previous)
    # Each job takes minutes if it is left to end.
    assert time.monotonic() - started < 20
    assert not list(tmp_path.iterdir())
    assert drypoint.draw(NOISE).any()


@pytest.mark.skipif(sys.platform != "linux", reason="it needs a limit on address space")
@pytest.mark.parametrize(
    "call",
    [
        "drypoint.Scene(16_000, 16_000).encode('webp')",
        "drypoint.Scene(16_000, 16_000).encode('npy')",
        "drypoint.Scene(16_000, 16_000).encode(colors=2)",
        "large.view(drypoint.Picture).to_png()",
        "drypoint.draw(with_image)",
    ],
)
def test_a_lack_of_memory_is_an_exception(call):
    program = f"""
        import base64, resource, numpy as np, drypoint
        png = base64.b64encode(drypoint.Scene(11_000, 11_000).encode()).decode()
        with_image = '<svg><image width="9" height="9" href="data:image/png;base64,' + png + '"/></svg>'
        large = np.zeros((16_000, 16_000, 4), np.uint8)
        drypoint.Scene(2000, 2000).encode()
        used = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
        resource.setrlimit(resource.RLIMIT_AS, (used + (400 << 20),) * 2)
        try:
            {call}
        except drypoint.Error as error:
            print(type(error).__name__, error)
    """
    printed = run_alone(program)
    assert printed.startswith("SvgError" if "with_image" in call else "OutOfMemoryError")
    assert "not enough memory" in printed


def test_max_depth_raises_the_limit_on_layers_as_it_does_for_the_command():
    depth = 10_100
    groups = '<g opacity="0.9999"><rect width="1" height="1"/>' * depth + "</g>" * depth
    scene = drypoint.Scene.from_svg(f'<svg viewBox="0 0 1 1">{groups}</svg>', max_depth=depth + 10)
    assert drypoint.draw(scene)[0, 0, 3] > 250
    with pytest.raises(drypoint.DrawError, match="max_layer_depth"):
        drypoint.draw(scene, max_layer_depth=10_000)
