// Draws a building, and then each frame of it. Names only ever go in as text.

const COLOURS = ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9"];
const DOORS_OPEN = { shut: 0, opening: 0.5, open: 1, closing: 0.5 };
const RIDERS_SHOWN = 12;
const TOP = 34;

function add(parent, tag, attributes = {}, text = "") {
  const element = parent.appendChild(document.createElementNS("http://www.w3.org/2000/svg", tag));
  set(element, attributes);
  element.textContent = text;
  return element;
}

function set(element, attributes) {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
}

function makeButton(element, name, act) {
  set(element, { role: "button", tabindex: 0, "aria-label": name });
  element.onclick = act;
  element.onkeydown = (event) => {
    if (event.key !== "Enter" && event.key !== " ") return;
    event.preventDefault();
    event.stopPropagation();
    act();
  };
}

const clamp = (value, low, high) => Math.max(low, Math.min(high, value));
const shorten = (name, most) => (name.length > most ? `${name.slice(0, most - 1)}…` : name);

export class Building {
  constructor(svg, drawing, { onCar, onRider }) {
    Object.assign(this, { drawing, onRider, cars: new Map(), stops: new Map() });
    const { stops, shafts } = drawing;
    const groups = [...new Set(shafts.map((shaft) => shaft.group))];
    const room = svg.parentElement.getBoundingClientRect();
    this.storey = clamp((room.height - TOP - 14) / stops.length, 11, 64);
    this.dot = clamp(this.storey / 3, 3.5, 5);
    const names = 18 + 6.5 * Math.min(14, Math.max(...stops.map((stop) => stop.length)));
    this.queueEnd = names + 84 + RIDERS_SHOWN * 2.4 * this.dot;
    const pitch = clamp((room.width - this.queueEnd - 24 - 14 * groups.length) / shafts.length, 16, 72);
    const width = this.queueEnd + pitch * shafts.length + 14 * groups.length + 10;
    this.levels = new Map(stops.map((stop, level) => [stop, level]));
    svg.replaceChildren();
    set(svg, { width, height: TOP + this.storey * stops.length + 8 });

    stops.forEach((stop, level) => {
      const y = this.y(level) + this.storey / 2;
      add(svg, "line", { class: "floor", x1: 4, x2: width - 4, y1: y + this.storey / 2, y2: y + this.storey / 2 });
      const label = add(svg, "text", { class: "stop", x: names - 8, y }, shorten(stop, 14));
      const up = add(svg, "text", { class: "count up", x: names, y });
      const down = add(svg, "text", { class: "count down", x: names + 38, y });
      this.stops.set(stop, { label, up, down, y, queue: add(svg, "g"), dots: new Map() });
    });
    shafts.forEach((shaft, number) => {
      const group = groups.indexOf(shaft.group);
      const column = add(svg, "g", { transform: `translate(${this.queueEnd + pitch * number + 14 * group + 8} 0)` });
      column.style.color = COLOURS[group % COLOURS.length];
      const members = shafts.filter((other) => other.group === shaft.group);
      if (members[0] === shaft) {
        const span = pitch * members.length;
        add(column, "text", { class: "caption", x: span / 2 - 2, y: 11 }, shorten(shaft.group, span / 6));
      }
      this.drawShaft(column, shaft, pitch - 4, members.indexOf(shaft) + 1, onCar);
    });
    svg.parentElement.scrollTop = svg.parentElement.scrollHeight; // Where it does not fit, start at the lobby.
  }

  drawShaft(column, shaft, width, number, onCar) {
    const levels = shaft.serves.map((stop) => this.levels.get(stop));
    const top = this.y(levels.at(-1));
    const height = this.storey - 2;
    add(column, "text", { class: "caption", x: width / 2, y: TOP - 9 }, number);
    add(column, "rect", { class: "shaft", y: top, width, height: this.y(levels[0]) + this.storey - top });
    add(column, "path", { class: "landing", d: levels.map((level) => `M0 ${this.y(level) + this.storey}h${width}`).join("") });
    const car = add(column, "g", { class: "car", "data-car": shaft.car });
    add(car, "title", {}, shaft.car);
    add(car, "rect", { class: "body", width, height, rx: 2 });
    const load = add(car, "rect", { class: "load", width, height: 0 });
    const doors = [0, 1].map(() => add(car, "rect", { class: "door", height, width: 0 }));
    const label = add(car, "text", { x: width / 2, y: height / 2 });
    makeButton(car, shaft.car, () => onCar(shaft.car));
    this.cars.set(shaft.car, { shaft, levels, car, load, doors, label, width, height });
  }

  y(level) {
    return TOP + this.storey * (this.drawing.stops.length - 1 - level);
  }

  choose(name) {
    for (const [each, { car }] of this.cars) car.classList.toggle("chosen", each === name);
  }

  show({ cars, queues }) {
    for (const [name, now] of Object.entries(cars)) this.showCar(this.cars.get(name), now);
    for (const [stop, now] of Object.entries(queues)) this.showQueue(this.stops.get(stop), now);
  }

  showCar({ shaft, levels, car, load, doors, label, width, height }, now) {
    // Stops are drawn evenly spaced, so a height is placed between the two that it lies between.
    const next = shaft.heights.findIndex((each) => each >= now.position);
    const above = next < 0 ? levels.length - 1 : Math.max(1, next);
    const share = (now.position - shaft.heights[above - 1]) / (shaft.heights[above] - shaft.heights[above - 1]);
    const level = levels[above - 1] + share * (levels[above] - levels[above - 1]);
    set(car, { transform: `translate(0 ${this.y(level) + 1})`, "data-doors": now.doors });
    car.classList.toggle("out", now.mode !== "normal");
    const filled = height * Math.min(1, now.load_kg / shaft.capacity_kg);
    set(load, { y: height - filled, height: filled });
    const leaf = (width / 2) * (1 - 0.85 * DOORS_OPEN[now.doors]);
    set(doors[0], { width: leaf });
    set(doors[1], { width: leaf, x: width - leaf });
    const arrow = width > 30 ? ["▼", "", "▲"][now.heading + 1] : "";
    label.textContent = now.mode === "normal" ? `${arrow}${now.riders.length || ""}` : "×";
  }

  showQueue({ label, up, down, y, queue, dots }, now) {
    label.classList.toggle("closed", now.closed);
    up.textContent = now.up ? `▲${now.up}` : "";
    down.textContent = now.down ? `▼${now.down}` : "";
    const riders = now.riders ?? [...Array(Math.min(RIDERS_SHOWN, now.up + now.down + now.stranded)).keys()];
    // A rider keeps their own dot, so that it keeps the keyboard's focus as the queue moves.
    for (const [rider, dot] of dots) {
      if (!riders.includes(rider)) dot.remove(), dots.delete(rider);
    }
    riders.forEach((rider, place) => {
      if (!dots.has(rider)) {
        dots.set(rider, add(queue, "circle", { class: "rider", cy: y, r: this.dot }));
        if (now.riders) makeButton(dots.get(rider), `Rider ${rider}`, () => this.onRider(rider));
      }
      set(dots.get(rider), { cx: this.queueEnd - (place + 0.5) * 2.4 * this.dot });
    });
  }
}
