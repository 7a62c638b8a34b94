// The labelling flow. The server holds all state and reads all colours; this page only shows them.
import { fetchAhead, getState, picture, pictures, send } from "./api.js";
import { Viewer } from "./viewer.js";

const element = (id) => document.getElementById(id);
const hint = (text) => { element("hint").textContent = text; };
const warn = (text) => Object.assign(element("error"), { textContent: text, hidden: !text });
const viewer = new Viewer(element("stage"), element("loupe"), (at) => onThisImage(() => pick(at)));
let state = null;
let queue = Promise.resolve();
let waiting = 0;
let unsaved = false;
let loading = false;
let sight = 0; // Rises with each new image and each failure.
let justSkipped = null; // The state of the image that was skipped, until anything else is done.

// One action at a time, so that quick clicks and keys keep their order.
function enqueue(action) {
  waiting++;
  queue = queue.then(action).catch((error) => warn(error.message)).finally(() => waiting--);
}

// An action that was meant for what was in sight is dropped if something else is by its turn.
function onThisImage(action) {
  const then = sight;
  enqueue(() => (sight === then && state ? action() : hint("Ignored: the page changed before its turn.")));
}

async function open(path) {
  loading = true;
  try {
    const next = await getState(path);
    const shown = await picture(next.index).catch((error) => error);
    const failed = shown instanceof Error;
    sight++;
    justSkipped = null;
    viewer.show(failed ? null : shown);
    render(next);
    if (failed) throw new Error(`${shown.message} Press S to skip it, or N for the next.`);
    if (!unsaved) warn("");
    fetchAhead(next);
  } catch (error) {
    throw new Error(`Cannot show this: ${error.message}`);
  } finally {
    loading = false;
  }
}

async function change(action, body = {}, seen = state) {
  try {
    const next = await send(seen, action, body);
    [unsaved, justSkipped] = [false, null];
    warn("");
    if (next.index === state.index) render(next);
  } catch (error) {
    sight++;
    unsaved = true;
    if (error.outdated) {
      pictures.clear();
      await go(seen.index);
    }
    throw new Error(`Not saved: ${error.message}`);
  }
}

function pick(at) {
  if (!at) return hint("That is outside the image.");
  if (!state.wanted) return hint("This image takes no more points. Press 1 to 6 to redo one, or U to undo.");
  return change("point", at);
}

function redo(number) {
  const region = number <= 3 ? "lesion" : "skin";
  const point = state.points.filter((each) => each.region === region)[(number - 1) % 3];
  return point ? change("remove", { number: state.points.indexOf(point) }) : hint("That point is not picked yet.");
}

async function undoSkip(skipped) {
  await change("undo", {}, skipped);
  await go(skipped.index);
}

function undo() {
  const then = sight;
  enqueue(() => {
    if (justSkipped) return undoSkip(justSkipped);
    const canUndo = sight === then && (state.points.length || state.skipped !== null);
    return canUndo ? change("undo") : hint("There is nothing to undo.");
  });
}

function enter() {
  if (!state.wanted) return go(state.next_open);
  const at = viewer.takeCursor();
  return at ? pick(at) : hint("Move to a spot first, with the arrow keys.");
}

function go(index) {
  return index !== null && index >= 0 && index < state.total ? open(`images/${index}`) : hint("There is no such image.");
}

function render(next) {
  state = next;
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
  element("contrast").textContent = state.contrast?.toFixed(2) ?? "–";
  element("task").textContent = task();
  viewer.points = state.points;
  viewer.draw();
}

function task() {
  if (state.changed) return "This photograph has changed since it was labelled. Press U to start it again.";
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
  u: undo,
  n: () => enqueue(() => go(state.index + 1)),
  p: () => enqueue(() => go(state.index - 1)),
  k: () => enqueue(() => go(state.next_skipped)),
  s: () => element("skip").showModal(), // At once, so that the reason is never taken for commands.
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
  if (loading) return; // The dialog does not yet name the image that would be skipped.
  const reason = element("reason").value;
  element("reason").value = "";
  element("skip").close();
  onThisImage(async () => {
    await change("skip", { reason });
    const skipped = state;
    if (state.next_open !== null) await go(state.next_open).finally(() => (justSkipped = skipped));
  });
});

addEventListener("beforeunload", (event) => (unsaved || (waiting && !loading)) && event.preventDefault());
enqueue(() => open("start"));
