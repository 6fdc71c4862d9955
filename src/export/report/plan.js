// The plan of a georeferenced model: north is up, and the errors are drawn larger than life.
const roundNumber = (value) => {
  const power = 10 ** Math.floor(Math.log10(value));
  return Number((power * [5, 2, 1].find((digit) => digit * power <= value * 1.001)).toPrecision(1));
};

// Returns by how much the errors are enlarged.
function drawPlan(canvas, plan) {
  const pen = canvas.getContext("2d");
  const margin = 90;
  const places = [...plan.cameras, ...plan.points.map((point) => point.place)];
  const [[west, east], [south, north]] = [0, 1].map((axis) => {
    const values = places.map((place) => place[axis]);
    return [Math.min(...values), Math.max(...values)];
  });
  const scale = Math.min((canvas.width - 2 * margin) / (east - west), (canvas.height - 2 * margin) / (north - south), 1e5);
  const at = ([x, y]) => [canvas.width / 2 + scale * (x - (west + east) / 2), canvas.height / 2 - scale * (y - (south + north) / 2)];
  const line = (from, to) => {
    pen.beginPath();
    pen.moveTo(...from);
    pen.lineTo(...to);
    pen.stroke();
  };
  const label = (text, x, y) => {
    Object.assign(pen, { font: "20px system-ui, sans-serif", strokeStyle: "#101318", lineWidth: 5, lineJoin: "round" });
    pen.strokeText(text, x, y);
    pen.fillText(text, x, y);
  };

  for (const [x, y, red, green, blue] of plan.ground) {
    pen.fillStyle = `rgb(${red} ${green} ${blue} / 45%)`;
    pen.fillRect(...at([x, y]), 3, 3);
  }
  for (const [x, y, isOutlier] of plan.cameras) {
    pen.fillStyle = isOutlier ? "#ff6b6b" : "#5aa9ff";
    pen.beginPath();
    pen.arc(...at([x, y]), plan.cameras.length > 500 ? 2.5 : 5, 0, 2 * Math.PI);
    pen.fill();
  }
  const worst = Math.max(1e-4, ...plan.points.map(({ error }) => Math.hypot(...error)));
  const enlargement = Math.max(1, roundNumber(80 / (scale * worst)));
  for (const { name, place, error, check } of plan.points) {
    const [x, y] = at(place);
    const [dx, dy, dz] = error.map((metres) => metres * scale * enlargement);
    pen.fillStyle = pen.strokeStyle = check ? "#f2b544" : "#4cc38a";
    pen.lineWidth = 3;
    line([x, y], [x + dx, y - dy]);
    pen.lineWidth = 1.5;
    pen.setLineDash(dz < 0 ? [5, 5] : []);
    pen.beginPath();
    pen.arc(x, y, Math.abs(dz), 0, 2 * Math.PI);
    pen.stroke();
    pen.setLineDash([]);
    pen.fill(new Path2D(check ? `M${x - 7} ${y - 7}h14v14h-14z` : `M${x} ${y - 10}l9 16h-18z`));
    if (plan.points.length <= 60) label(name, x + 12, y + 22);
  }

  const bar = roundNumber(canvas.width / 5 / scale);
  pen.fillStyle = "#e6e9ee";
  label(`${bar} m`, 20, canvas.height - 32);
  label("\u2191 N", canvas.width - 60, 36);
  Object.assign(pen, { strokeStyle: "#e6e9ee", lineWidth: 3 });
  line([20, canvas.height - 20], [20 + bar * scale, canvas.height - 20]);
  return enlargement;
}

function showPlan(plan) {
  byId("map").hidden = false;
  const enlargement = drawPlan(byId("plan"), plan);
  const notes = [`In ${plan.crs || "metres east, north and up"}; the turn is uncertain by ${plan.uncertainty.toFixed(2)}\u00b0.`];
  if (plan.tilt) notes.push(`The positions leave the tilt open, so it comes from gravity, by the ${plan.tilt === 1 ? "scene" : "gimbal"}.`);
  if (plan.flights) notes.push(`The altitudes jump, so each of ${plan.flights} flights has its own offset.`);
  notes.push(`Cameras are blue${plan.outliers ? ", or red if their position was left out" : ""}.`);
  if (plan.points.length) {
    notes.push(
      "Control points are green triangles, and check points yellow squares. A line is the horizontal error and " +
        `a ring the vertical one, dashed where the model is too low, at ${enlargement === 1 ? "true" : `${count(enlargement)} times their`} size.`,
    );
  } else {
    notes.push(`${count(plan.fixes - plan.outliers)} of ${plural(plan.fixes, "position")} fit within ${plan.residual.toFixed(2)} m (RMS).`);
  }
  byId("plan-note").textContent = notes.join(" ");

  byId("control").hidden = !plan.points.length;
  const addRow = (cells) => {
    const row = add(byId("control-rows"), "tr");
    for (const cell of cells) add(row, "td", typeof cell === "number" ? cell.toFixed(3) : cell);
    return row;
  };
  for (const isCheck of [false, true]) {
    const points = plan.points.filter(({ check }) => check === isCheck);
    for (const { name, error, marks } of points) addRow([name, count(marks), ...error, Math.hypot(...error)]);
    if (!points.length) continue;
    const rms = [0, 1, 2].map((axis) => Math.hypot(...points.map(({ error }) => error[axis])) / Math.sqrt(points.length));
    addRow([`RMS of ${isCheck ? "check" : "control"}`, "", ...rms, Math.hypot(...rms)]).className = "total";
  }
  for (const text of plan.rejected) add(byId("rejected"), "li", `Left out: ${text}.`);
}
