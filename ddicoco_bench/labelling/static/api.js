// Talking to the server. Every failure becomes an Error whose message is a plain cause.
const PATIENCE = { change: 3000, picture: 30000 };

async function call(path, patience, body) {
  const post = body && { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) };
  const response = await fetch(path, { ...post, signal: AbortSignal.timeout(patience) }).catch(() => null);
  if (response?.ok) return response;
  let cause = "the server does not answer. If it has stopped, start it again and open its new address; earlier points are safe";
  if (response?.status === 404) cause = "the server was restarted. Open the new address that it printed; earlier points are safe";
  const answer = await response?.json().catch(() => null);
  throw Object.assign(new Error(answer?.error ?? cause), { outdated: response?.status === 409 });
}

export const getState = async (path) => (await call(path, PATIENCE.picture)).json();

// The server applies a change only to the version that the page showed.
export async function send(state, action, body) {
  const response = await call(`images/${state.index}/${action}`, PATIENCE.change, { ...body, seen: state.version });
  return response.json();
}

export const pictures = new Map();

export function picture(index) {
  if (!pictures.has(index)) {
    const loading = call(`images/${index}/picture`, PATIENCE.picture)
      .then((response) => response.blob())
      .then((blob) => createImageBitmap(blob));
    loading.catch(() => pictures.delete(index));
    pictures.set(index, loading);
  }
  return pictures.get(index);
}

export function fetchAhead({ index, next_open, total }) {
  const near = [index, next_open, index + 1].filter((other) => other !== null && other < total);
  for (const other of pictures.keys()) if (!near.includes(other) && other !== index - 1) pictures.delete(other);
  near.forEach(picture);
}
