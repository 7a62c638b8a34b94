// Actions run one at a time, so that quick clicks and keys keep their order. None runs under a warning:
// a labeller who has not seen it is acting on something other than what is saved.
const PATIENCE_MS = 2000;
const SILENCE = "Not saved or shown yet: the server does not answer, and the page waits for it. "
  + "If it has stopped, start it again and open its new address; earlier points are safe.";

export const element = (id) => document.getElementById(id);
export const hint = (text) => { element("hint").textContent = text; };

const banner = { silence: "", warning: "", notice: "" }; // The first that has a text is shown.
let queue = Promise.resolve();
let waiting = 0;
let pauses = 0;

export const isPaused = () => Boolean(banner.silence || banner.warning);
export const isBusy = () => waiting > 0;

function setBanner(change) {
  Object.assign(banner, change);
  if (isPaused()) pauses++;
  const text = banner.silence || banner.warning || banner.notice;
  element("warning").textContent = text;
  element("error").hidden = !text;
  element("seen").hidden = Boolean(banner.silence) || !banner.warning;
}

// A notice, unlike a warning, holds nothing up.
export const notify = (notice) => setBanner({ notice });

export function dismissWarning() {
  setBanner({ warning: "" });
  hint("");
}

export function enqueue(action) {
  if (isPaused()) return hint(banner.silence ? "Ignored: waiting for the server." : "Ignored: read the warning, then press Esc.");
  const then = pauses;
  waiting++;
  queue = queue.then(() => (pauses === then ? run(action) : hint("Ignored what you did during the wait."))).finally(() => waiting--);
}

async function run(action) {
  const timer = setTimeout(() => setBanner({ silence: SILENCE }), PATIENCE_MS);
  try {
    await action();
  } catch (error) {
    setBanner({ warning: error.message });
  }
  clearTimeout(timer);
  setBanner({ silence: "" });
}
