// Asks for the page's changes and patches them in. A node that stays is never
// replaced or moved, which keeps the reader's open parts, selection and focus.
"use strict";

const byID = id => document.getElementById(id);
let received = performance.now();
// Set when an update has left out steps that this page does not have.
let incomplete = false;
// The log's newest form, while that waits for the reader to give up a selection.
let heldLog = null;

// counterpart finds the old node that a new one stands for, from the cursor on.
function counterpart(cursor, fresh) {
  for (let old = cursor; old; old = old.nextSibling) {
    if (old.nodeName === fresh.nodeName && old.id === fresh.id) return old;
    if (fresh.nodeType !== Node.ELEMENT_NODE || (old.id && !fresh.id)) break;
  }
  return null;
}

function patch(old, fresh) {
  if (old.nodeType !== Node.ELEMENT_NODE) {
    if (old.data !== fresh.data) old.data = fresh.data;
    return;
  }
  if (fresh.hasAttribute("data-known")) return;
  // Lines scroll out of the log, so it stands still while some are selected.
  if (old.id === "log") {
    heldLog = !getSelection().isCollapsed && getSelection().containsNode(old, true) ? fresh : null;
    if (heldLog) return;
  }
  for (const name of new Set([...old.getAttributeNames(), ...fresh.getAttributeNames()])) {
    const value = fresh.getAttribute(name);
    if (name === "open" || value === old.getAttribute(name)) continue;
    if (value === null) old.removeAttribute(name);
    else old.setAttribute(name, value);
  }
  let cursor = old.firstChild;
  const dropUpTo = end => {
    while (cursor !== end) {
      const next = cursor.nextSibling;
      cursor.remove();
      cursor = next;
    }
  };
  for (const child of [...fresh.childNodes]) {
    const match = counterpart(cursor, child);
    if (match) {
      dropUpTo(match);
      cursor = match.nextSibling;
      patch(match, child);
    } else {
      old.insertBefore(child, cursor);
    }
  }
  dropUpTo(null);
}

function show(html) {
  const fresh = new DOMParser().parseFromString(html, "text/html").getElementById("page");
  // What the reader looks at stays in its place when something above it grows. Not every browser sees to that.
  const visible = [...document.querySelectorAll("main > [id], .part, .step")].filter(node => node.checkVisibility());
  const above = visible.filter(node => node.getBoundingClientRect().top < innerHeight / 3);
  // A story that is still in sight counts before the boxes below it, since new stories come between the two.
  const inStory = above.findLast(node => node.closest(".story") && node.getBoundingClientRect().bottom > 0);
  const anchor = scrollY > 0 && (inStory || above.at(-1));
  const top = anchor && anchor.getBoundingClientRect().top;
  heldLog = null;
  patch(byID("page"), fresh);
  if (anchor && anchor.isConnected) scrollBy(0, anchor.getBoundingClientRect().top - top);
  incomplete = document.querySelector("[data-known]") !== null;
  received = performance.now();
}

// update returns why the page is out of date, or "".
async function update() {
  const revision = incomplete ? 0 : byID("page").dataset.revision;
  let answer, text;
  try {
    answer = await fetch(`?revision=${revision}`, { signal: AbortSignal.timeout(30000) });
    text = await answer.text();
  } catch {
    return "ralph report --live does not answer: it has ended, or the connection is down. The run itself is not affected.";
  }
  if (!answer.ok) return text;
  if (text) show(text);
  return "";
}

async function poll() {
  const trouble = await update();
  if (heldLog && byID("log")) patch(byID("log"), heldLog);
  const notice = trouble && "This page is out of date. " + trouble.trim();
  if (byID("trouble").textContent !== notice) byID("trouble").textContent = notice;
  document.title = (trouble ? "Out of date · " : "") + byID("page").dataset.title;
  const elapsed = byID("elapsed");
  if (elapsed && !trouble) {
    const s = Math.max(0, Math.round((Number(elapsed.dataset.ms) + performance.now() - received) / 1000));
    elapsed.textContent = s < 60 ? `${s}s` : `${Math.floor(s / 60)}m${String(s % 60).padStart(2, "0")}s`;
  }
  setTimeout(poll, document.hidden ? 5000 : 1000);
}

poll();
