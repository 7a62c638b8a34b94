// The labelling flow. The server holds all state and reads all colours; this page only shows them.
import { fetchAhead, getState, picture, send } from "./api.js";
import { dismissWarning, element, enqueue, hint, isBusy, isPaused, notify } from "./turns.js";
import { Viewer } from "./viewer.js";

const WATCH_MS = 2000;
const viewer = new Viewer(element("stage"), element("loupe"), (at) => onThisImage(() => pick(at)));
let state = null;
let unsaved = false;
let loading = false;
let sight = 0; // Rises with each picture that is opened.
let justSkipped = null; // The state of the image that was skipped, until anything else is done.

// An action that was meant for what was in sight is dropped if something else is by its turn.
function onThisImage(action) {
  const then = sight;
  enqueue(() => (sight === then && state ? action() : hint("Ignored: the page changed before its turn.")));
}

async function open(path) {
  loading = true;
  try {
    const next = await getState(path);
    const shown = await picture(next).catch((error) => error);
    const failed = shown instanceof Error;
    sight++;
    justSkipped = null;
    viewer.show(failed ? null : shown);
    render(next);
    notify(failed ? `Cannot show this: ${shown.message} Press S to skip it, or N for the next.` : "");
    fetchAhead(next);
  } catch (error) {
    throw new Error(`Cannot show this: ${error.message}`);
  } finally {
    loading = false;
  }
}

async function change(action, body = {}, seen = state) {
  unsaved = true;
  const next = await send(seen, action, body).catch((error) => catchUp(seen, error));
  [unsaved, justSkipped] = [false, null];
  // The picture stays as it is, so a photograph that was replaced meanwhile is left for `watch` to find.
  if (next.index === state.index && next.picture === state.picture) render(next);
}

// After any failure, show what the file holds. A change whose reply was lost may be in it.
async function catchUp(seen, error) {
  const outcome = error.isLost ? "Not saved, or saved with no reply" : "Not saved";
  const ending = await go(seen.index).then(() => "The page now shows what is saved.", () => "");
  throw new Error(`${outcome}: ${error.message} ${ending}`);
}

// Nothing tells the page that the photograph in sight was replaced, so it asks.
async function watch() {
  const shown = state;
  const now = shown && !document.hidden && (await getState(`images/${shown.index}`).catch(() => null));
  const isIdle = shown === state && !isBusy() && !isPaused();
  if (now && now.picture !== shown.picture && isIdle) {
    enqueue(async () => {
      await go(shown.index);
      throw new Error("This photograph was replaced. Here is the new one.");
    });
  }
  setTimeout(watch, WATCH_MS);
}

function pick(at) {
  if (!at) return hint("That is outside the image.");
  if (viewer.redoing) return change("replace", { ...at, number: viewer.redoing });
  if (!state.wanted) return hint("This image takes no more points. Press 1 to 6 to redo one, or U to undo.");
  return change("point", at);
}

// The point stays saved until another takes its place.
function redo(number) {
  if (state.changed || state.skipped !== null) return hint("Press U first.");
  const isPicked = state.points.some((point) => point.number === number);
  render(state, isPicked ? number : null);
  if (!isPicked) hint("That point is not picked yet.");
}

function escape() {
  if (isPaused()) dismissWarning();
  else onThisImage(() => render(state));
}

async function undoSkip(skipped) {
  await change("undo", {}, skipped);
  await go(skipped.index);
}

function undo() {
  const then = sight;
  enqueue(() => {
    if (viewer.redoing) return render(state);
    if (justSkipped) return undoSkip(justSkipped);
    const canUndo = sight === then && (state.points.length || state.skipped !== null);
    return canUndo ? change("undo") : hint("There is nothing to undo.");
  });
}

function enter() {
  if (!state.wanted && !viewer.redoing) return go(state.next_open);
  const at = viewer.takeCursor();
  return at ? pick(at) : hint("Move to a spot first, with the arrow keys.");
}

function go(index) {
  return index !== null && index >= 0 && index < state.total ? open(`images/${index}`) : hint("There is no such image.");
}

function render(next, redoing = null) {
  state = next;
  Object.assign(viewer, { points: state.points, redoing });
  hint("");
  element("name").textContent = element("skipping").textContent = state.id;
  Object.assign(element("bar"), { max: state.total, value: state.done });
  const counts = `${state.done} done${state.total_skipped ? `, ${state.total_skipped} skipped` : ""}`;
  element("progress").textContent = `Image ${state.index + 1} of ${state.total}, ${counts}. Labeller: ${state.labeller}`;
  for (const region of ["lesion", "skin"]) {
    const [first, second, third] = state.points.filter((point) => point.region === region).map((point) => point.colour);
    [first, second, third, state.colours[region]].forEach((colour, place) => {
      element(region).children[place].style.background = colour ? `rgb(${colour})` : "";
    });
  }
  for (const swatch of document.querySelectorAll(".swatches [data-key]")) {
    swatch.classList.toggle("redoing", Number(swatch.dataset.key) === redoing);
  }
  element("contrast").textContent = state.contrast?.toFixed(2) ?? "–";
  element("task").textContent = task();
  viewer.draw();
}

function task() {
  if (state.changed) return "This photograph has changed since it was labelled. Press U to start it again.";
  const redone = state.points.find((point) => point.number === viewer.redoing);
  if (redone) return `Pick ${redone.region} point ${redone.number} again. Esc keeps it.`;
  const picked = state.points.filter((point) => point.region === state.wanted).length;
  if (state.wanted) return `Pick ${state.wanted} point ${picked + 1} of 3`;
  const outcome = state.skipped === null ? "Saved." : `Skipped: ${state.skipped}. U takes that back.`;
  if (state.next_open !== null) return `${outcome} Enter goes on.`;
  if (state.total_skipped) return `${outcome} Only skipped images are left: K goes to them.`;
  return `${outcome} ${state.checked ? "All images are done." : "Earlier photographs are still being checked for changes."}`;
}

const ARROWS = { arrowleft: [-1, 0], arrowright: [1, 0], arrowup: [0, -1], arrowdown: [0, 1] };
const KEYS = {
  enter: () => onThisImage(enter),
  escape,
  u: undo,
  n: () => enqueue(() => go(state.index + 1)),
  p: () => enqueue(() => go(state.index - 1)),
  k: () => enqueue(() => go(state.next_skipped)),
  s: () => isPaused() || element("skip").showModal(), // At once, so that the reason is never taken for commands.
  "+": () => viewer.zoom(1.5),
  "=": () => viewer.zoom(1.5),
  "-": () => viewer.zoom(1 / 1.5),
  0: () => viewer.fit(),
  ...Object.fromEntries([1, 2, 3, 4, 5, 6].map((number) => [number, () => onThisImage(() => redo(number))])),
};

document.addEventListener("keydown", (event) => {
  const key = event.key.toLowerCase();
  const onButton = key === "enter" && event.target.matches("button");
  if (!state || element("skip").open || onButton || event.ctrlKey || event.metaKey || event.altKey) return;
  if (key in ARROWS) {
    element("stage").focus(); // Or else Enter would press the button that has the focus.
    enqueue(() => viewer.move(...ARROWS[key].map((step) => step * (event.shiftKey ? 20 : 1))));
  } else if (!(key in KEYS)) return;
  else if (!event.repeat || "np+=-".includes(key)) KEYS[key]();
  event.preventDefault();
});

for (const button of document.querySelectorAll("[data-key]")) {
  button.addEventListener("click", () => {
    button.blur();
    if (state) KEYS[button.dataset.key]();
  });
}

element("skip").addEventListener("submit", (event) => {
  event.preventDefault();
  if (loading || isPaused()) return; // The dialog may not name the image that would be skipped.
  const reason = element("reason").value;
  element("reason").value = "";
  element("skip").close();
  onThisImage(async () => {
    await change("skip", { reason });
    const skipped = state;
    if (state.next_open !== null) await go(state.next_open).finally(() => (justSkipped = skipped));
  });
});

addEventListener("beforeunload", (event) => (unsaved || (isBusy() && !loading)) && event.preventDefault());
enqueue(() => open("start"));
watch();
