// The 3D view. three.js draws one layer of the scene, and the cameras' outlines go on top of that.
const bytesOf = (base64) => Uint8Array.from(atob(base64), (letter) => letter.charCodeAt(0));

// From nine bytes a point.
function geometryOf(base64) {
  const records = new DataView(bytesOf(base64).buffer);
  const size = records.byteLength / 3;
  const first = (i) => 9 * Math.floor(i / 3);
  const positions = Float32Array.from({ length: size }, (_, i) => records.getInt16(first(i) + 2 * (i % 3), true) / 4096);
  const colours = Uint8Array.from({ length: size }, (_, i) => records.getUint8(first(i) + 6 + (i % 3)));
  const geometry = new THREE.BufferGeometry();
  geometry.setAttribute("position", new THREE.BufferAttribute(positions, 3));
  return geometry.setAttribute("color", new THREE.BufferAttribute(colours, 3, true));
}

// By name, the most finished last.
function layersOf({ cloud, dense }) {
  const vertexColors = THREE.VertexColors;
  const points = (base64) =>
    new THREE.Points(geometryOf(base64), new THREE.PointsMaterial({ vertexColors, size: base64.length < 120000 ? 3 : 2, sizeAttenuation: false }));
  const layers = { "Sparse points": points(cloud) };
  if (dense?.cloud) layers["Dense cloud"] = points(dense.cloud);
  if (dense?.triangles) {
    const geometry = geometryOf(dense.vertices);
    geometry.setIndex(new THREE.BufferAttribute(new Uint32Array(bytesOf(dense.triangles).buffer), 1));
    geometry.computeVertexNormals();
    layers.Shape = new THREE.Mesh(geometry, new THREE.MeshNormalMaterial({ side: THREE.DoubleSide }));
    layers.Mesh = new THREE.Mesh(geometry, new THREE.MeshBasicMaterial({ vertexColors, side: THREE.DoubleSide }));
  }
  return layers;
}

class Viewer {
  // photos: those with a frustum.
  constructor(canvas, job, photos, onPick) {
    Object.assign(this, { canvas, photos, layers: layersOf(job), chosen: null, yaw: 0.35, pitch: 0.65 });
    this.layer = Object.values(this.layers).at(-1);
    try {
      this.renderer = new THREE.WebGLRenderer({ alpha: true });
    } catch {
      this.renderer = null;
    }

    // Start with both the points and most cameras in view.
    const reaches = photos.map(({ frustum: [x, y, z] }) => Math.hypot(x, y, z)).sort((a, b) => a - b);
    const reach = Math.max(1, reaches[Math.floor(0.9 * reaches.length)] ?? 1);
    const mean = (axis) => photos.reduce((sum, { frustum }) => sum + frustum[axis], 0) / photos.length;
    this.target = [0, 1, 2].map((axis) => (photos.length ? 0.4 * mean(axis) : 0));
    this.distance = 0.9 + 1.1 * reach;
    this.frustumSize = (0.5 * reach) / Math.sqrt(Math.max(photos.length, 20));
    this.listen(onPick);
    this.draw();
  }

  listen(onPick) {
    const canvas = this.canvas;
    let last = null;
    let travelled = 0;
    canvas.onpointerdown = (event) => ([last, travelled] = [event, 0]);
    addEventListener("pointermove", (event) => {
      if (!last) return;
      const [dx, dy] = [event.clientX - last.clientX, event.clientY - last.clientY];
      last = event;
      travelled += Math.hypot(dx, dy);
      if (event.shiftKey) {
        const [right, up] = this.axes();
        const step = this.distance / this.focal();
        this.target = this.target.map((value, axis) => value + step * (dy * up[axis] - dx * right[axis]));
      } else {
        this.yaw -= dx / 200;
        this.pitch = Math.max(-1.57, Math.min(1.57, this.pitch + dy / 200));
      }
      this.redraw();
    });
    addEventListener("pointerup", (event) => {
      const box = canvas.getBoundingClientRect();
      if (last && travelled < 4) onPick(this.photoAt(event.clientX - box.left, event.clientY - box.top));
      last = null;
    });
    canvas.onwheel = (event) => {
      event.preventDefault();
      this.distance *= Math.exp(Math.max(-0.3, Math.min(0.3, event.deltaY / 600)));
      this.redraw();
    };
    addEventListener("resize", () => this.redraw());
  }

  focal() {
    return 1.3 * this.canvas.clientHeight;
  }

  // The eye's right, up and back.
  axes() {
    const [sy, cy, sp, cp] = [Math.sin(this.yaw), Math.cos(this.yaw), Math.sin(this.pitch), Math.cos(this.pitch)];
    return [[cy, 0, -sy], [-sp * sy, cp, -sp * cy], [cp * sy, sp, cp * cy]];
  }

  // Returns a function that puts a point's column, row and depth into `out`.
  projector() {
    const [right, up, back] = this.axes();
    const [tx, ty, tz] = this.target;
    const { clientWidth, clientHeight } = this.canvas;
    const [focal, distance] = [this.focal(), this.distance];
    return (x, y, z, out = []) => {
      x -= tx;
      y -= ty;
      z -= tz;
      out[2] = distance - (back[0] * x + back[1] * y + back[2] * z);
      out[0] = clientWidth / 2 + (focal * (right[0] * x + right[2] * z)) / out[2];
      out[1] = clientHeight / 2 - (focal * (up[0] * x + up[1] * y + up[2] * z)) / out[2];
      return out;
    };
  }

  // The apex and the four corners on the screen; none if any is behind the eye.
  outline({ frustum }, project) {
    const corners = [0, 3, 6, 9, 12].map((first) =>
      project(...[0, 1, 2].map((axis) => frustum[axis] + (first ? this.frustumSize * frustum[first + axis] : 0))));
    return corners.every((corner) => corner[2] > 0.01) ? corners : [];
  }

  photoAt(x, y) {
    const project = this.projector();
    let [best, least] = [null, 24];
    for (const photo of this.photos) {
      const corners = this.outline(photo, project);
      const middle = [0, 1].map((axis) => corners.reduce((sum, corner) => sum + corner[axis], 0) / 5);
      for (const [column, row] of corners.length ? [corners[0], middle] : []) {
        const distance = Math.hypot(column - x, row - y);
        if (distance < least) [best, least] = [photo, distance];
      }
    }
    return best;
  }

  redraw() {
    this.pending ??= requestAnimationFrame(() => this.draw());
  }

  draw() {
    this.pending = null;
    const width = (this.canvas.width = this.canvas.clientWidth);
    const height = (this.canvas.height = this.canvas.clientHeight);
    const pen = this.canvas.getContext("2d");
    const project = this.projector();
    if (this.renderer && width && height) {
      const [right, up, back] = this.axes().map((axis) => new THREE.Vector3(...axis));
      const degrees = (360 / Math.PI) * Math.atan(height / 2 / this.focal());
      const eye = new THREE.PerspectiveCamera(degrees, width / height, this.distance / 100, this.distance + 20);
      eye.quaternion.setFromRotationMatrix(new THREE.Matrix4().makeBasis(right, up, back));
      eye.position.set(...this.target).addScaledVector(back, this.distance);
      this.renderer.setSize(width, height, false);
      this.renderer.render(new THREE.Scene().add(this.layer), eye);
      pen.drawImage(this.renderer.domElement, 0, 0);
    }

    for (const photo of this.photos) {
      const corners = this.outline(photo, project);
      if (!corners.length) continue;
      pen.strokeStyle = photo === this.chosen ? "#f2b544" : photo.doubt ? "#ff6b6b" : "#5aa9ff";
      pen.lineWidth = photo === this.chosen || photo.doubt ? 2.5 : 1;
      pen.lineJoin = "round";
      pen.beginPath();
      for (const corner of [0, 1, 2, 0, 3, 4, 0, 1, 4, 3, 2]) pen.lineTo(corners[corner][0], corners[corner][1]);
      pen.stroke();
    }
  }
}
