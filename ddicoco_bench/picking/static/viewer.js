// The image on a canvas, with zoom, pan, a cursor and a loupe. Positions are the image's own pixels.
const MARKS = { lesion: "#ffe600", skin: "#00c8ff" };
const LOUPE_PIXELS = 25;
const DRAG_PIXELS = 5;
const DOUBLE_CLICK_MS = 500;
const ZOOM_PER_WHEEL_PIXEL = 0.0022;
const WHEEL_UNITS = [1, 33, 400]; // Pixels in each of the event's units: a pixel, a line, a page.
const clamp = (value, low, high) => Math.min(Math.max(value, low), high);

export class Viewer {
  picture = null;
  points = [];
  redoing = null; // The number of the point that the next pick replaces.
  aimed = false; // Whether the cursor has moved since the image appeared or a point was picked.

  constructor(stage, loupe, onPick) {
    Object.assign(this, { stage, loupe });
    let press = null;
    let lastClick = { x: 0, y: 0, time: -Infinity };
    stage.addEventListener("pointerdown", (event) => {
      if (event.button !== 0) return;
      press = { x: event.offsetX, y: event.offsetY, left: this.left, top: this.top, dragged: false };
      stage.setPointerCapture(event.pointerId);
    });
    stage.addEventListener("pointermove", (event) => {
      if (!this.picture) return;
      if (press) {
        const [dx, dy] = [event.offsetX - press.x, event.offsetY - press.y];
        press.dragged ||= Math.hypot(dx, dy) > DRAG_PIXELS;
        if (press.dragged) Object.assign(this, { left: press.left + dx, top: press.top + dy });
      }
      if (this.point(event) && (event.movementX || event.movementY)) this.aimed = true;
      this.draw();
    });
    stage.addEventListener("pointerup", (event) => {
      if (press && !press.dragged) {
        const isNear = Math.hypot(press.x - lastClick.x, press.y - lastClick.y) < DRAG_PIXELS;
        const isDouble = isNear && event.timeStamp - lastClick.time < DOUBLE_CLICK_MS;
        if (!isDouble) onPick(this.point(event) ? this.cursor : null);
        lastClick = { x: press.x, y: press.y, time: isDouble ? lastClick.time : event.timeStamp };
        this.aimed = false;
      }
      press = null;
    });
    stage.addEventListener("wheel", (event) => {
      event.preventDefault();
      this.point(event);
      const pixels = event.deltaY * WHEEL_UNITS[event.deltaMode] * (event.ctrlKey ? 4 : 1); // A pinch sets ctrlKey.
      this.zoom(Math.exp(-pixels * ZOOM_PER_WHEEL_PIXEL));
    }, { passive: false });
    new ResizeObserver(() => this.fit()).observe(stage);
  }

  show(picture) {
    this.picture = picture;
    this.aimed = false;
    this.cursor = picture && { x: picture.width >> 1, y: picture.height >> 1 };
    this.fit();
  }

  // The cursor, once for each time that it was aimed.
  takeCursor() {
    const at = this.aimed ? this.cursor : null;
    this.aimed = false;
    return at;
  }

  // Puts the cursor under the pointer, and says whether that is on the image.
  point(event) {
    if (!this.picture) return false;
    const x = Math.floor((event.offsetX - this.left) / this.scale);
    const y = Math.floor((event.offsetY - this.top) / this.scale);
    const inside = x >= 0 && y >= 0 && x < this.picture.width && y < this.picture.height;
    if (inside) this.cursor = { x, y };
    return inside;
  }

  // A step is one pixel of the screen or of the image, whichever is larger.
  move(dx, dy) {
    if (!this.picture) return;
    this.aimed = true;
    const step = Math.max(1, Math.round(1 / this.scale));
    this.cursor = {
      x: clamp(this.cursor.x + dx * step, 0, this.picture.width - 1),
      y: clamp(this.cursor.y + dy * step, 0, this.picture.height - 1),
    };
    const [x, y] = this.onStage(this.cursor);
    this.left += clamp(x, 0, this.stage.clientWidth) - x;
    this.top += clamp(y, 0, this.stage.clientHeight) - y;
    this.draw();
  }

  zoom(factor) {
    if (!this.picture) return;
    const [x, y] = this.onStage(this.cursor);
    this.scale = clamp(this.scale * factor, this.fitted, Math.max(40, this.fitted));
    if (this.scale === this.fitted) return this.fit();
    this.left = x - (this.cursor.x + 0.5) * this.scale;
    this.top = y - (this.cursor.y + 0.5) * this.scale;
    this.draw();
  }

  fit() {
    const { clientWidth: width, clientHeight: height } = this.stage;
    this.stage.width = width * devicePixelRatio;
    this.stage.height = height * devicePixelRatio;
    if (this.picture) {
      this.scale = this.fitted = Math.min(width / this.picture.width, height / this.picture.height);
      this.left = (width - this.picture.width * this.scale) / 2;
      this.top = (height - this.picture.height * this.scale) / 2;
    }
    this.draw();
  }

  onStage({ x, y }) {
    return [this.left + (x + 0.5) * this.scale, this.top + (y + 0.5) * this.scale];
  }

  draw() {
    const [pen, glass] = [this.stage.getContext("2d"), this.loupe.getContext("2d")];
    pen.reset();
    glass.reset();
    if (!this.picture) return;
    pen.scale(devicePixelRatio, devicePixelRatio);
    pen.imageSmoothingEnabled = this.scale < 4;
    pen.drawImage(this.picture, this.left, this.top, this.picture.width * this.scale, this.picture.height * this.scale);
    for (const point of this.points) {
      const [x, y] = this.onStage(point);
      const colour = point.number === this.redoing ? "#fff" : MARKS[point.region];
      outline(pen, x, y, 7, colour, point.region === "lesion");
      // On the side that faces the middle, so that a mark at the edge keeps its number in view.
      numeral(pen, x + (x < this.stage.clientWidth / 2 ? 17 : -17), y, point.number, colour);
    }
    outline(pen, ...this.onStage(this.cursor), 3, "#fff", false);
    const [side, reach] = [this.loupe.width, LOUPE_PIXELS >> 1];
    glass.imageSmoothingEnabled = false;
    glass.drawImage(this.picture, this.cursor.x - reach, this.cursor.y - reach, LOUPE_PIXELS, LOUPE_PIXELS, 0, 0, side, side);
    outline(glass, side / 2, side / 2, side / LOUPE_PIXELS, "#fff", false);
  }
}

function numeral(pen, x, y, number, colour) {
  Object.assign(pen, { font: "bold 16px system-ui", textAlign: "center", textBaseline: "middle" });
  Object.assign(pen, { strokeStyle: "#000", lineWidth: 4, lineJoin: "round", fillStyle: colour });
  pen.strokeText(number, x, y);
  pen.fillText(number, x, y);
}

function outline(pen, x, y, radius, colour, round) {
  pen.beginPath();
  if (round) pen.arc(x, y, radius, 0, 2 * Math.PI);
  else pen.rect(x - radius, y - radius, 2 * radius, 2 * radius);
  for (const [strokeStyle, lineWidth] of [["#000", 4], [colour, 2]]) Object.assign(pen, { strokeStyle, lineWidth }).stroke();
}
