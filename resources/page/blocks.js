// The videos and numbers lie at the end of the file as base64, and are decoded only when their case is shown.

const byId = (id) => document.getElementById(id);
const clamp = (value, least, most) => Math.min(Math.max(value, least), most);

/** The position of the last of some rising times that is not after `time`, or else 0. */
function indexAt(times, time) {
  let low = 0;
  for (let high = times.length - 1; low < high;) {
    const middle = (low + high + 1) >> 1;
    if (times[middle] <= time + 1e-5) low = middle;
    else high = middle - 1;
  }
  return low;
}

async function blockBytes(id) {
  // The browser may still be reading the file. A block is whole once something follows it.
  while (!byId(id)?.nextSibling && document.readyState === "loading") {
    await new Promise((resolve) => setTimeout(resolve, 20));
  }
  const text = byId(id).textContent;
  if (Uint8Array.fromBase64) return Uint8Array.fromBase64(text);
  const letters = atob(text);
  const bytes = new Uint8Array(letters.length);
  for (let at = 0; at < bytes.length; at++) bytes[at] = letters.charCodeAt(at);
  return bytes;
}

async function blockNumbers(id) {
  const packed = new Blob([await blockBytes(id)]).stream();
  return new Response(packed.pipeThrough(new DecompressionStream("gzip"))).json();
}
