// Talking to the server. Every failure becomes an Error whose message is a plain cause.
const RETRY_MS = 1000;

// No request is given up on, since a server that wakes would still carry it out.
// When a connection breaks, a question is asked again, but a change is not: it may have been made.
async function call(path, body) {
  const post = body && { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) };
  const response = await fetch(path, post).catch(() => null);
  if (response?.ok) return response;
  if (!response && !body) return new Promise((wake) => setTimeout(wake, RETRY_MS)).then(() => call(path));
  let cause = response ? "the server failed." : "the connection broke.";
  if (response?.status === 404) cause = "the server was restarted. Open the new address that it printed; earlier points are safe.";
  const answer = await response?.json().catch(() => null);
  throw Object.assign(new Error(answer?.error ?? cause), { isLost: !response });
}

export const getState = async (path) => (await call(path)).json();

// The server applies a change only to the version that the page showed.
export async function send(state, action, body) {
  const response = await call(`images/${state.index}/${action}`, { ...body, seen: state.version });
  return response.json();
}

const pictures = new Map();

function load(index) {
  if (!pictures.has(index)) {
    const loading = call(`images/${index}/picture`).then(async (response) => ({
      version: response.headers.get("Picture-Version"),
      bitmap: await createImageBitmap(await response.blob()),
    }));
    loading.catch(() => pictures.delete(index));
    pictures.set(index, loading);
  }
  return pictures.get(index);
}

// One that was fetched earlier serves only if the photograph is still the same.
export async function picture(state) {
  if ((await load(state.index)).version !== state.picture) pictures.delete(state.index);
  return (await load(state.index)).bitmap;
}

export function fetchAhead({ index, next_open, total }) {
  const near = [index, next_open, index + 1].filter((other) => other !== null && other < total);
  for (const other of pictures.keys()) if (!near.includes(other) && other !== index - 1) pictures.delete(other);
  near.forEach(load);
}
