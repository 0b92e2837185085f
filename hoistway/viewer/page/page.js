// What both ways of watching share: the server, the clock and the measures.

export const byId = (id) => document.getElementById(id);

export async function ask(path, { method = "GET", body, keepalive } = {}) {
  const token = byId("token").value;
  const headers = token ? { Authorization: `Bearer ${token}` } : {};
  const response = await fetch(path, { method, headers, keepalive, body: body && JSON.stringify(body) });
  if (response.ok) return response.status === 204 ? null : response.json();
  if (response.status === 401) byId("unlock").hidden = false;
  throw new Error((await response.json()).error);
}

export function complain(error) {
  byId("problem").textContent = error?.message ?? "";
  byId("problem").hidden = !error;
}

export function onSubmit(id, act) {
  byId(id).onsubmit = (event) => {
    event.preventDefault();
    complain(null);
    act().catch(complain);
  };
}

export function clockText(seconds) {
  const whole = Math.floor(seconds);
  return [Math.floor(whole / 3600), Math.floor(whole / 60) % 60, whole % 60].map((part) => `${part}`.padStart(2, "0")).join(":");
}

export function showFigures(drawing, { now, cars, queues, measures }) {
  const total = (parts, count) => Object.values(parts).reduce((sum, part) => sum + count(part), 0).toLocaleString("en");
  const seconds = (value) => (value == null ? "-" : `${value.toFixed(1)} s`);
  byId("clock").textContent = clockText(drawing.start + now);
  byId("waiting").textContent = total(queues, (queue) => queue.up + queue.down + queue.stranded);
  byId("riding").textContent = total(cars, (car) => car.riders.length);
  byId("delivered").textContent = measures.riders.delivered.toLocaleString("en");
  byId("mean").textContent = seconds(measures.wait.mean);
  byId("longest").textContent = seconds(measures.wait.max);
}

export const nextFrame = () => new Promise(requestAnimationFrame);
