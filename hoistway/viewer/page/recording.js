// Watching a trace. One request for a frame is open at a time, so scrubbing never builds a backlog.

import { Building } from "./building.js";
import { ask, byId, clockText, complain, nextFrame, onSubmit, showFigures } from "./page.js";

export async function watchRecording({ drawing, start, end, complete }) {
  const scrub = Object.assign(byId("scrub"), { min: Math.floor(start), max: Math.ceil(end), value: start });
  let [now, shownAt, playing, frame, building] = [start, null, false, null, null];

  function play(wanted) {
    playing = wanted;
    if (playing && now >= end) now = start;
    byId("play").textContent = playing ? "Pause" : "Play";
  }

  function button(parent, act) {
    return parent.appendChild(Object.assign(document.createElement("button"), { type: "button", onclick: act }));
  }

  async function list(subject, query, riders = []) {
    play(false);
    const messages = await ask(`messages?${new URLSearchParams(query)}`);
    byId("subject").textContent = subject;
    byId("hint").textContent = messages.length ? "Choose a message to go to it and see what caused it." : "There are none yet.";
    byId("aboard").replaceChildren(riders.length ? "Aboard: " : "");
    for (const rider of riders) button(byId("aboard"), () => onRider(rider).catch(complain)).textContent = rider;
    byId("messages").replaceChildren();
    for (const each of messages) {
      const row = button(byId("messages").appendChild(document.createElement("li")), () => {
        now = each.time;
        list(`What led to message ${each.seq}`, { why: each.seq }).catch(complain);
      });
      const about = `${clockText(drawing.start + each.time)} · ${each.seq} · ${each.sender} → ${each.recipient}`;
      row.append(Object.assign(document.createElement("small"), { textContent: about }));
      row.append(Object.assign(document.createElement("b"), { textContent: each.type }), ` ${each.text}`);
    }
    byId("subject").focus();
    return messages;
  }

  function onCar(car) {
    building.choose(car);
    return list(`${car}, newest first`, { actor: `car:${car}`, time: now }, frame.cars[car].riders).catch(complain);
  }

  function onRider(rider) {
    building.choose(null);
    return list(`Rider ${rider}`, { rider });
  }

  function draw() {
    building = new Building(byId("building"), drawing, { onCar, onRider: (rider) => onRider(rider).catch(complain) });
    shownAt = null;
  }

  byId("name").textContent = document.title = drawing.name;
  if (!complete) complain(new Error("This trace is incomplete, and is shown up to its last whole record."));
  byId("play").onclick = () => play(!playing);
  scrub.oninput = () => (now = Number(scrub.value));
  onSubmit("find", async () => (now = (await onRider(byId("number").value))[0].time));
  addEventListener("resize", draw);
  draw();

  for (let last = performance.now(); ; ) {
    const real = await nextFrame();
    // A hidden tab gets no frames, and should not leap ahead when it is shown again.
    if (playing) now = Math.min(end, now + (Math.min(Math.max(real - last, 0), 250) / 1000) * byId("speed").value);
    if (playing && now >= end) play(false);
    last = real;
    if (now === shownAt) continue;
    scrub.value = shownAt = now;
    scrub.ariaValueText = clockText(drawing.start + now);
    frame = await ask(`frame?time=${now}`);
    building.show(frame);
    showFigures(drawing, frame);
  }
}
