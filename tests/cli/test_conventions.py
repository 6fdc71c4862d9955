import json
import os
import pty
import signal
import subprocess
import time

import pytest
from PIL import Image

TINY = ("--width", 64, "--height", 48, "--render-only")


def test_info_names_the_device(rayweld):
    info = rayweld.json("info", "--threads", 1)
    assert info["device"].startswith(rayweld.device)
    assert info["threads"] == 1
    assert any(codec.startswith("JPEG") for codec in info["codecs"])
    assert info["version"] in rayweld.run("info").stdout


@pytest.mark.parametrize(
    ("words", "named"),
    [
        ([], "name a command"),
        (["reconstruct", "photos"], "OUT"),
        (["reconstruct", "photos", ""], "OUT"),
        (["reconstruct", "a", "b", "--camera-model", "OMNI"], "OMNI"),
        (["info", "--colour"], "--colour"),
        (["info", "--threads", "0"], "threads is 0"),
        (["info", "--device", "gpu"], "--device is gpu"),
    ],
)
def test_wrong_usage_gives_status_2(cpu, words, named):
    result = subprocess.run([cpu.path, *words, "--json"], capture_output=True, text=True)
    assert result.returncode == 2
    assert named in result.stderr
    assert named in json.loads(result.stdout)["error"]


def test_cuda_never_falls_back(cpu):
    result = subprocess.run([cpu.path, "info", "--device", "cuda:99"], capture_output=True)
    assert result.returncode == 1
    assert b"cuda" in result.stderr.lower()


def test_quiet_prints_nothing(cpu, tmp_path):
    result = cpu.run("demo", tmp_path, *TINY, "--quiet")
    assert (result.stdout, result.stderr) == ("", "")


def test_bars_appear_on_a_terminal_only(cpu, tmp_path):
    assert "[#" not in cpu.run("demo", tmp_path, *TINY).stderr
    screen, terminal = pty.openpty()
    environment = os.environ | {"TERM": "xterm"}
    subprocess.run(cpu.command("demo", tmp_path, *TINY), stderr=terminal, env=environment)
    shown = os.read(screen, 65536)
    os.close(screen)
    os.close(terminal)
    assert b"[#" in shown


def test_an_interrupt_gives_status_130_and_no_partial_file(rayweld, tmp_path):
    command = rayweld.command("demo", tmp_path, "--photos", 100000, *TINY, "--json")
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        while not any(tmp_path.glob("*/images/0000.jpg")) and process.poll() is None:
            time.sleep(0.01)
        process.send_signal(signal.SIGINT)
        assert json.load(process.stdout)["error"] == "interrupted"
    assert process.returncode == 130
    assert not list(tmp_path.iterdir())


def test_the_demo_replaces_only_its_own_photos(cpu, tmp_path):
    cpu.run("demo", tmp_path / "demo", *TINY)
    cpu.run("demo", tmp_path / "demo", *TINY, "--photos", 2)
    assert sorted(path.stem for path in (tmp_path / "demo/images").iterdir()) == ["0000", "0001"]

    (tmp_path / "images").mkdir()
    (tmp_path / "images/0000.jpg").write_text("mine")
    assert "not from a demo" in cpu.run("demo", tmp_path, *TINY, status=2).stderr
    assert (tmp_path / "images/0000.jpg").read_text() == "mine"


@pytest.mark.parametrize("words", [["reconstuct", "photos", "out"], ["reconstuct", "demo"]])
def test_an_unknown_command_is_named_beside_the_real_ones(cpu, words):
    message = cpu.run(*words, status=2).stderr
    assert '"reconstuct" is not a command' in message
    assert "reconstruct" in message


def test_leading_zeros_do_not_make_a_number_octal(cpu, tmp_path):
    size = ("--width", "0100", "--height", "+048")
    cpu.run("demo", tmp_path, "--photos", "010", *size, "--render-only", "--noise", "01.5")
    assert len(list((tmp_path / "images").iterdir())) == 10
    assert Image.open(tmp_path / "images/0000.jpg").size == (100, 48)


@pytest.mark.parametrize(
    ("flag", "word"),
    [
        ("--photos", "0x2"),
        ("--photos", "2147483648"),
        ("--threads", "0x1"),
        ("--seed", "-1"),
        ("--seed", ""),
        ("--noise", "0x1p0"),
        ("--noise", "1,5"),
        ("--noise", "nan"),
    ],
)
def test_what_is_no_decimal_number_is_refused(cpu, tmp_path, flag, word):
    message = cpu.run("demo", tmp_path, *TINY, flag, word, status=2).stderr
    assert f"{flag}: it is {word}" in message
