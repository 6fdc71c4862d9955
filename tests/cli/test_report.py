"""report.html in headless Chromium. A script added to a copy of the page plays the user."""

import base64
import html
import io
import json
import re
import shutil
import subprocess

import numpy as np
import pytest
from PIL import Image

NAME = '<!--<script>&"é<img src=x onerror=alert(1)>.jpg'
MAKE = "</script><b id=injected>"

USER = """
const pause = () => new Promise((done) => setTimeout(done, 100));
const text = (selector) => [...document.querySelectorAll(selector)].map((e) => e.textContent);
const seen = { headline: text("body > :first-child h1")[0], advice: text("#advice")[0] };
seen.verdict = text("#word, #warnings li");
seen.cells = text("td");
seen.injected = document.querySelectorAll("#injected, img[src=x]").length;
seen.stages = text("#stages span");
seen.observations = job.histogram?.reduce((a, b) => a + b);
if (viewer) {
  const canvas = viewer.canvas;
  const box = canvas.getBoundingClientRect();
  const point = (type, x, y) => canvas.dispatchEvent(
    new PointerEvent(type, { clientX: box.left + x, clientY: box.top + y, bubbles: true }));
  const picture = () => (viewer.draw(), canvas.toDataURL());
  seen.inked = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height).data
    .filter((value, index) => index % 4 === 3 && value).length;
  seen.red = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height).data
    .filter((value, i, all) => i % 4 === 0 && value === 255 && all[i + 1] === 107).length;
  const pictures = [picture()];
  point("pointerdown", 9, 9), point("pointermove", 60, 20), point("pointerup", 60, 20);
  pictures.push(picture());
  canvas.dispatchEvent(new WheelEvent("wheel", { deltaY: 100 }));
  pictures.push(picture());
  seen.pictures = new Set(pictures).size;

  seen.layers = [...document.querySelectorAll("#layers label")].map((label) => {
    label.click();
    return [label.textContent, picture()];
  });

  const wanted = viewer.photos.find((photo) => photo.name === "0002.jpg");
  const [x, y] = viewer.outline(wanted, viewer.projector())[0];
  point("pointerdown", x, y), point("pointerup", x, y);
  await pause();
  const thumbnail = document.querySelector("#chosen img");
  seen.chosen = [text("#chosen:not([hidden])")[0], thumbnail.naturalWidth];

  const sort = [...document.querySelectorAll("th button")].find((e) => e.textContent === "Points");
  seen.sorted = [0, 1].map(() => (sort.click(), text("td:nth-child(5)")));
}
document.documentElement.textContent = `SEEN${JSON.stringify(seen)}SEEN`;
"""


@pytest.fixture
def browse(tmp_path):
    if not shutil.which("chromium"):
        pytest.skip("there is no chromium")

    def browse(page):
        text = page.read_text()
        assert not re.search(r"https?://", text)
        (tmp_path / "page.html").write_text(f"{text}<script>(async () => {{{USER}}})()</script>")
        command = [
            *("chromium", "--headless", "--no-sandbox", "--window-size=1200,900"),
            *("--use-angle=swiftshader", "--enable-unsafe-swiftshader"),
            *("--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND"),
            *(f"--user-data-dir={tmp_path / 'profile'}", "--virtual-time-budget=5000"),
            *("--dump-dom", (tmp_path / "page.html").as_uri()),
        ]
        dom = subprocess.run(command, capture_output=True, text=True, timeout=120).stdout
        return json.loads(html.unescape(dom.split("SEEN")[1]))

    return browse


def test_the_page_shows_the_result_and_responds(cpu, browse, tmp_path):
    cpu.run("demo", tmp_path, "--photos", 4, "--width", 400, "--height", 300, "--render-only")
    photos = tmp_path / "images"
    (photos / "0000.jpg").rename(photos / NAME)
    (photos / "cut.jpg").write_bytes((photos / NAME).read_bytes()[:2000])
    exif = Image.Exif()
    exif[271] = MAKE
    Image.new("L", (400, 300)).save(photos / "black.jpg", exif=exif)
    report = cpu.json("reconstruct", photos, tmp_path / "out", "--max-features", 1500)

    seen = browse(tmp_path / "out/report.html")
    assert seen["headline"] == "4 of 6 photos are placed"
    reasons = [entry["reason"] for entry in report["skipped"] + report["unregistered"]]
    assert {NAME, MAKE, *reasons} <= set(seen["cells"])
    assert (seen["verdict"], seen["red"], seen["injected"]) == (["Verdict: sound"], 0, 0)
    assert "extract" in seen["stages"]
    assert seen["inked"] > 2 * report["points"]
    assert seen["pictures"] == 3
    assert seen["chosen"][0].startswith("0002.jpg")
    assert seen["chosen"][1] == 192
    rising, falling = ([int(n.replace(",", "") or 0) for n in cells] for cells in seen["sorted"])
    assert rising == sorted(rising) == falling[::-1]
    assert sum(rising) == seen["observations"] >= 2 * report["points"]


def test_the_page_shows_the_dense_cloud_and_the_mesh(cpu, browse, capture, tmp_path):
    flags = ("--max-features", 800, "--mesh", "--max-size", 200)
    cpu.run("reconstruct", capture / "images", tmp_path / "out", *flags)
    inked = {}
    for name, url in browse(tmp_path / "out/report.html")["layers"]:
        picture = Image.open(io.BytesIO(base64.b64decode(url.partition(",")[2])))
        inked[name] = np.count_nonzero(picture.getchannel("A"))
    assert list(inked) == ["Sparse points", "Dense cloud", "Shape", "Mesh"]
    assert min(inked["Dense cloud"], inked["Mesh"]) > 2 * inked["Sparse points"]


def test_a_failure_leads_with_its_cause(cpu, browse, tmp_path):
    (tmp_path / "in").mkdir()
    for name in ("a.png", "b.png"):
        Image.new("L", (64, 48)).save(tmp_path / "in" / name)
    error = cpu.json("reconstruct", tmp_path / "in", tmp_path / "out", status=1)["error"]
    seen = browse(tmp_path / "out/report.html")
    assert seen["headline"] == "The reconstruction failed"
    assert error in seen["advice"]


def test_a_doubt_comes_first_and_marks_its_photos(cpu, browse, capture, tmp_path):
    photos = shutil.copytree(capture / "images", tmp_path / "in")
    zoomed = Image.open(photos / "0003.jpg").resize((400, 300), box=(16, 12, 384, 288))
    zoomed.save(photos / "0003.jpg", quality=95)
    (photos / "0000.jpg").rename(photos / f"0{NAME}")
    (warning,) = cpu.json("reconstruct", photos, tmp_path / "out", "--single-camera")["warnings"]
    seen = browse(tmp_path / "out/report.html")
    assert seen["verdict"][0].startswith("Verdict: doubtful")
    assert seen["verdict"][1:] == [warning["message"] + "."]
    assert seen["red"] > 100
    assert seen["injected"] == 0
