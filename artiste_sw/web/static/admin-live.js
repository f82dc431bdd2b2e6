// Brings parts of a page up to date in place.

export function localiseTimes(within) {
  for (const time of within.querySelectorAll("time")) {
    const style = { dateStyle: "medium", timeStyle: "short" };
    time.textContent = new Date(time.dateTime).toLocaleString(document.documentElement.lang, style);
  }
}

/** Swaps these parts of the page for the server's latest, where they differ. */
export async function refresh(parts) {
  const reply = await fetch(location.href, { headers: { Accept: "text/html" } });
  if (!reply.ok) throw new Error(await reply.text());
  const latest = new DOMParser().parseFromString(await reply.text(), "text/html");
  localiseTimes(latest);
  for (const part of parts) {
    const fresh = latest.getElementById(part.id);
    if (!fresh) return location.reload(); // The session has ended.
    if (!fresh.isEqualNode(part)) part.replaceWith(fresh);
  }
}
