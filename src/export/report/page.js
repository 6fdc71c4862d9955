// Fills the page from the job. Names and EXIF text only ever become text nodes.
const byId = (id) => document.getElementById(id);
const job = JSON.parse(byId("job").textContent);
const count = (value) => value?.toLocaleString("en");
const plural = (value, noun) => `${count(value)} ${noun}${value === 1 ? "" : "s"}`;
const thumbnailOf = (photo) => `data:image/jpeg;base64,${photo.thumbnail}`;
const doubtOf = (photo) => photo.doubt && `in doubt: ${photo.doubt.replaceAll("_", " ")}`;
const totalSeconds = job.seconds.reduce((sum, [, seconds]) => sum + seconds, 0);

function add(parent, tag, text = "") {
  const element = parent.appendChild(document.createElement(tag));
  element.textContent = text;
  return element;
}

function showVerdict() {
  const leftOut = job.unregistered + job.skipped;
  const placed = job.images - job.unregistered;
  const advice = [];
  const isDoubtful = job.verdict === "doubtful";
  const hasFailed = job.failure && !isDoubtful;
  if (job.verdict) {
    const marks = job.photos.some((photo) => photo.doubt) ? ". The photos in doubt are red in the 3D view" : "";
    Object.assign(byId("word"), { className: job.verdict, textContent: `Verdict: ${job.verdict}${marks}` });
  }
  for (const message of job.warnings) add(byId("warnings"), "li", `${message}.`);
  if (hasFailed) advice.push(`Cause: ${job.failure}.`);
  if (job.models > 1) {
    advice.push(`They form ${job.models} separate models, and the largest is shown. Add photos in between to join them.`);
  }
  if (leftOut) advice.push(`${plural(leftOut, "photo")} left out; the table below says why.`);
  byId("verdict").className = hasFailed ? "bad" : isDoubtful || advice.length ? "mixed" : "good";
  byId("headline").textContent = hasFailed
    ? "The reconstruction failed"
    : `${leftOut ? `${count(placed)} of ${count(placed + leftOut)}` : `All ${count(placed)}`} photos are placed`;
  byId("advice").textContent = advice.join(" ");
  const figures = {
    Cameras: count(job.registered),
    Points: count(job.points),
    "Dense points": count(job.dense?.all_points),
    Triangles: count(job.dense?.all_triangles || undefined),
    "Mean reprojection error": job.models ? `${job.error.toFixed(2)} px` : undefined,
    [`Time on ${job.device}`]: job.device ? `${totalSeconds.toFixed(2)} s` : undefined,
  };
  for (const [name, value] of Object.entries(figures)) {
    if (value === undefined) continue;
    const figure = add(byId("figures"), "div");
    add(figure, "dt", name);
    add(figure, "dd", value);
  }
}

function choose(photo) {
  const figure = byId("chosen");
  figure.hidden = !photo;
  if (photo) {
    figure.firstChild.hidden = !photo.thumbnail;
    if (photo.thumbnail) figure.firstChild.src = thumbnailOf(photo);
    figure.lastChild.textContent = `${photo.name}: ${photo.reason ?? doubtOf(photo) ?? plural(photo.points, "point")}`;
  }
  viewer.chosen = photo;
  viewer.redraw();
}

function showLayers() {
  const layers = Object.entries(viewer.layers);
  for (const [name, layer] of layers.length > 1 ? layers : []) {
    const label = add(byId("layers"), "label");
    const button = Object.assign(add(label, "input"), { type: "radio", name: "layer", checked: layer === viewer.layer });
    label.append(name);
    button.onchange = () => Object.assign(viewer, { layer }).redraw();
  }
  const shown = layers[0][1].geometry.attributes.position.count;
  if (!viewer.renderer) byId("hint").prepend("This browser has no WebGL, so only the cameras are drawn. ");
  else if (job.dense) byId("hint").append(" This is a coarse copy of the dense result.");
  else if (shown < 0.9 * job.points) byId("hint").append(` ${count(shown)} of the points are shown.`);
}

// The photos stand on a ring in the order of their names, and chords join those that match.
function showGraph() {
  const canvas = byId("graph");
  const pen = canvas.getContext("2d");
  const middle = [canvas.width / 2, canvas.height / 2];
  const place = (id) => {
    const angle = (2 * Math.PI * id) / job.images;
    return [middle[0] + 264 * Math.sin(angle), middle[1] - 264 * Math.cos(angle)];
  };
  const strongest = job.links[0]?.[2];
  const thinning = Math.min(1, 12 / Math.sqrt(job.links.length));
  pen.strokeStyle = "#5aa9ff";
  for (const [first, second, inliers] of job.links) {
    const [from, to] = [place(first), place(second)];
    const strength = Math.sqrt(inliers / strongest);
    pen.globalAlpha = (0.15 + 0.75 * strength) * thinning;
    pen.lineWidth = 1 + 4 * strength * thinning;
    pen.beginPath();
    pen.moveTo(...from);
    pen.quadraticCurveTo(...middle.map((value, axis) => 0.4 * value + 0.3 * (from[axis] + to[axis])), ...to);
    pen.stroke();
  }
  pen.globalAlpha = 1;
  const nodes = job.photos.filter((photo) => photo.size).reverse();
  for (const photo of nodes) {
    pen.fillStyle = photo.reason ? "#ff6b6b" : photo.model ? "#f2b544" : "#e6e9ee";
    pen.beginPath();
    pen.arc(...place(photo.id), photo.reason ? 8 : Math.max(2, Math.min(8, 500 / job.images)), 0, 2 * Math.PI);
    pen.fill();
  }
  canvas.onpointermove = ({ offsetX, offsetY }) => {
    const turn = Math.atan2(offsetX - canvas.clientWidth / 2, canvas.clientHeight / 2 - offsetY) / (2 * Math.PI);
    const id = Math.round((turn + 1) * job.images) % job.images;
    canvas.title = nodes.find((photo) => photo.id === id)?.name ?? "";
  };
  const shown = job.links.length < job.pairs ? `, the strongest ${count(job.links.length)} shown` : "";
  byId("graph-note").textContent =
    `${plural(job.pairs, "verified pair")}${shown}. Photos run clockwise by name; red ones are left out, ` +
    "yellow ones are in a smaller model.";
}

function showHistogram() {
  const tallest = Math.max(1, ...job.histogram);
  job.histogram.forEach((observations, bin) => {
    const bar = add(byId("histogram"), "div");
    bar.style.height = `${(100 * observations) / tallest}%`;
    bar.title = `${plural(observations, "observation")} from ${(bin / 10).toFixed(1)} px`;
  });
}

function showStages() {
  const stages = new Map();
  for (const [stage, seconds] of job.seconds) stages.set(stage, (stages.get(stage) ?? 0) + seconds);
  const longest = Math.max(...stages.values());
  for (const [stage, seconds] of stages) {
    add(byId("stages"), "span", stage);
    add(byId("stages"), "div").style.width = `${(100 * seconds) / longest}%`;
    add(byId("stages"), "span", `${count(Math.round(1000 * seconds))} ms`);
  }
}

function showTable() {
  // Each has a heading, the value to sort by and, where it differs, the text to show.
  const columns = [
    ["Name", (photo) => photo.name],
    ["Result", (photo) => photo.reason ?? doubtOf(photo) ?? (job.models > 1 ? `placed in model ${photo.model}` : "placed")],
    ["Features", (photo) => photo.features, count],
    ["Points", (photo) => photo.points, count],
    ["Error (px)", (photo) => photo.error, (error) => error?.toFixed(2)],
    ["Focal (px)", (photo) => photo.focal, (focal) => focal?.toFixed(0)],
    ["Size", (photo) => photo.size?.join("×")],
    ["Camera", (photo) => photo.camera?.trim()],
  ];
  const rows = job.photos.map((photo) => {
    const row = add(byId("rows"), "tr");
    const first = add(row, "td");
    if (photo.thumbnail) Object.assign(add(first, "img"), { alt: "", loading: "lazy", src: thumbnailOf(photo) });
    for (const [, value, show = (text) => text] of columns) add(row, "td", show(value(photo)));
    if (photo.reason) row.className = "left-out";
    else if (photo.doubt) row.className = "doubted";
    if (photo.frustum) {
      row.onclick = () => {
        choose(photo);
        byId("scene").scrollIntoView({ behavior: "smooth", block: "nearest" });
      };
    }
    return [photo, row];
  });

  const collator = new Intl.Collator("en", { numeric: true });
  const compare = (a = -1, b = -1) => (typeof a === "number" && typeof b === "number" ? a - b : collator.compare(a, b));
  add(byId("columns"), "th");
  for (const [heading, value] of columns) {
    const cell = add(byId("columns"), "th");
    add(cell, "button", heading).onclick = () => {
      const sign = cell.getAttribute("aria-sort") === "ascending" ? -1 : 1;
      for (const other of byId("columns").children) other.removeAttribute("aria-sort");
      cell.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
      rows.sort(([a], [b]) => sign * compare(value(a), value(b)));
      for (const [, row] of rows) byId("rows").append(row);
    };
  }
  const all = job.images + job.skipped;
  if (rows.length < all) byId("table-note").textContent = `The first ${count(rows.length)} of ${count(all)} are shown.`;
}

showVerdict();
byId("scene").hidden = byId("errors").hidden = !job.models;
const viewer = job.models && new Viewer(byId("view"), job, job.photos.filter((photo) => photo.frustum), choose);
if (viewer) {
  showLayers();
  showHistogram();
}
if (job.plan) showPlan(job.plan);
// A model that is shown alone has no record of its run.
byId("graph").parentNode.hidden = byId("stages").parentNode.hidden = !job.device;
showGraph();
showStages();
showTable();
byId("footer").textContent = `rayweld ${job.version}`;
