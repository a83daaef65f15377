// Comforts only: every page works without this.

const refreshed = { headers: { "X-Refresh": "1" } };

function isInUse(part) {
  const selection = getSelection();
  return (
    part.contains(document.activeElement) ||
    part.querySelector("details[open], [data-edited]") ||
    (!selection.isCollapsed && part.contains(selection.anchorNode))
  );
}

// Parts that a person is using are left alone, and the parts beside them are still renewed.
function renew(fresh) {
  const parts = [...document.querySelectorAll("[data-live]")];
  if (!parts.some(isInUse)) document.body.dataset.refresh = fresh.body.dataset.refresh;
  for (const part of parts) {
    if (!part.isConnected || isInUse(part)) continue;
    const successor = fresh.getElementById(part.id);
    if (!successor) part.remove();
    else if (!successor.isEqualNode(part)) part.replaceWith(successor);
  }
}

async function keepFresh() {
  while (Number(document.body.dataset.refresh)) {
    await new Promise((resolve) => setTimeout(resolve, document.body.dataset.refresh * 1000));
    if (document.hidden) continue;
    const response = await fetch(location.href, refreshed).catch(() => null);
    const page = response?.ok && (await response.text().catch(() => null));
    document.getElementById("offline").hidden = Boolean(page);
    if (response?.redirected) return location.reload();
    if (page) renew(new DOMParser().parseFromString(page, "text/html"));
  }
}

let typing;
function offerCodes(input) {
  clearTimeout(typing);
  typing = setTimeout(async () => {
    const response = await fetch(`${input.list.dataset.source}&q=${encodeURIComponent(input.value)}`).catch(() => null);
    if (!response?.ok || response.redirected) return;
    input.list?.replaceChildren(...(await response.json()).map(([code, name]) => new Option(name, code)));
  }, 200);
}

document.addEventListener("input", ({ target }) => {
  target.dataset.edited = "";
  if (target.list?.dataset.source) offerCodes(target);
  if (target.dataset.most) {
    target.setCustomValidity(target.files[0]?.size > target.dataset.most ? target.dataset.tooLarge : "");
  }
  if ("ticksAll" in target.dataset) {
    for (const box of target.form.querySelectorAll("[name=id]")) box.checked = target.checked;
  }
});

// Another field may have narrowed the list that this one shares.
document.addEventListener("focusin", ({ target }) => target.list?.dataset.source && offerCodes(target));

// A double click sends a form once.
document.addEventListener("submit", (event) => {
  if (event.target.ariaBusy) event.preventDefault();
  else if (event.target.method === "post") event.target.ariaBusy = "true";
});
addEventListener("pageshow", () => document.querySelectorAll("form").forEach((form) => (form.ariaBusy = null)));

keepFresh();
