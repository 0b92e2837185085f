// Watching a live run of the service, through its ordinary endpoints.

import { Building } from "./building.js";
import { ask, byId, complain, nextFrame, onSubmit, showFigures } from "./page.js";

const BETWEEN_MEASURES_MS = 500;

export async function watchLive({ examples }) {
  let run = null;

  const post = (path, body) => ask(`${run.path}/${path}`, { method: "POST", body });
  const fill = (id, names) => byId(id).replaceChildren(...names.map((name) => new Option(name, name)));
  const inService = () => run.state.cars[byId("car").value].mode === "normal";

  function draw() {
    const onCar = (car) => {
      byId("car").value = car;
      byId("toggle").focus();
    };
    run.building = new Building(byId("building"), run.drawing, { onCar });
  }

  function show(watched) {
    watched.building.show(watched.state);
    watched.building.choose(byId("car").value);
    showFigures(watched.drawing, { ...watched.state, measures: watched.measures });
    byId("toggle").textContent = inService() ? "Take out of service" : "Return to service";
  }

  async function setClock(change) {
    run.paused = (await post("clock", change)).paused;
    byId("play").textContent = run.paused ? "Play" : "Pause";
  }

  async function follow(watched) {
    for (let measuredAt = -Infinity; watched === run; ) {
      watched.state = await ask(`${watched.path}/state`);
      if (performance.now() > measuredAt + BETWEEN_MEASURES_MS) {
        watched.measures = (await ask(`${watched.path}/measures`)).measures;
        measuredAt = performance.now();
      }
      if (watched === run) show(watched);
      await (watched.paused ? new Promise((wake) => setTimeout(wake, 200)) : nextFrame());
    }
  }

  async function start() {
    const body = examples[byId("example").value];
    const { id } = await ask("runs?live=true&paused=true", { method: "POST", body });
    const [earlier, path] = [run, `runs/${id}`];
    run = { path, drawing: await ask(`${path}/drawing`), state: await ask(`${path}/state`) };
    byId("unlock").hidden = true;
    byId("name").textContent = document.title = run.drawing.name;
    byId("said").textContent = "";
    for (const id of ["origin", "destination"]) fill(id, run.drawing.stops);
    byId("destination").selectedIndex = run.drawing.stops.length - 1;
    fill("car", run.drawing.shafts.map((shaft) => shaft.car));
    draw();
    const watched = run;
    watched.following = follow(watched).catch(complain);
    await setClock({ pace: Number(byId("speed").value), paused: false });
    if (earlier) await earlier.following.then(() => ask(earlier.path, { method: "DELETE" }));
  }

  fill("example", Object.keys(examples));
  onSubmit("choose", start);
  onSubmit("unlock", start);
  onSubmit("add", async () => {
    const { rider, outcome } = await post("riders", { origin: byId("origin").value, destination: byId("destination").value });
    byId("said").textContent = outcome ? `Rider ${rider} is ${outcome.outcome}: ${outcome.reason.replace("_", " ")}.` : `Rider ${rider} has arrived.`;
  });
  onSubmit("service", () => post("commands", { type: inService() ? "TakeOutOfService" : "ReturnToService", car: byId("car").value }));
  byId("play").onclick = () => run && setClock({ paused: !run.paused }).catch(complain);
  byId("speed").onchange = () => run && setClock({ pace: Number(byId("speed").value) }).catch(complain);
  addEventListener("resize", () => run && draw());
  addEventListener("pagehide", () => run && ask(run.path, { method: "DELETE", keepalive: true }));
  await start();
}
