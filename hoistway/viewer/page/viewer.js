import { watchLive } from "./live.js";
import { ask, byId, complain } from "./page.js";
import { watchRecording } from "./recording.js";

addEventListener("keydown", (event) => {
  if (event.key !== " " || event.target.closest("button, select, input:not([type=range])")) return;
  event.preventDefault();
  byId("play").click();
});

try {
  const source = await ask("viewer/source");
  for (const part of document.getElementsByClassName(source.examples ? "live" : "recording")) part.hidden = false;
  await (source.examples ? watchLive(source) : watchRecording(source));
} catch (error) {
  complain(error);
}
