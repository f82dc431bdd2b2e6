// Sends the administration's forms with the session's key, and keeps its figures fresh.

import { localiseTimes, refresh } from "./admin-live.js";
import { element, send } from "./page.js";

const POLL_MS = 2500;

async function poll() {
  const isInUse = (part) => part.querySelector(":focus-visible, [role=alert]");
  const parts = [...document.querySelectorAll("[data-live]")].filter((part) => !isInUse(part));
  // A server that is busy or restarting is simply asked again.
  if (parts.length && !document.hidden) await refresh(parts).catch(() => {});
  setTimeout(poll, POLL_MS);
}

document.addEventListener("submit", async (event) => {
  event.preventDefault();
  const { target: form, submitter } = event;
  const body = new URLSearchParams(new FormData(form, submitter));
  const action = new URL(submitter.getAttribute("formaction") ?? form.action, location.href);
  form.querySelector("[role=alert]")?.remove();
  form.inert = true;
  try {
    const next = (await send(action, { body })).headers.get("Location");
    if (next) location.assign(new URL(next, action));
    else location.reload();
  } catch (error) {
    if (error.status === 401 && !form.dataset.refused) {
      await send("admin/sign-out", {});
      return location.reload();
    }
    const why = error.status === 401 ? form.dataset.refused : error.message;
    form.append(element("p", { className: "notice bad", role: "alert" }, why));
    form.inert = false;
    submitter.focus();
  }
});
addEventListener("pageshow", ({ persisted }) => persisted && location.reload());

// A correction that was never applied must not be mistaken for one that was.
document.addEventListener("input", ({ target }) => {
  if (!target.closest(".mapping")) return;
  document.getElementById("add").disabled = true;
  document.getElementById("unapplied").hidden = false;
});

localiseTimes(document);
setTimeout(poll, POLL_MS);
