// Signing in, and choosing the page that the address names.
import { get, may, rights, token } from "./api.js";
import { empty, h, heading, link, svg } from "./dom.js";
import { callsPage } from "./pages/calls.js";
import { customersPage } from "./pages/customers.js";
import { fraudPage } from "./pages/fraud.js";
import { reportPage } from "./pages/report.js";
import { tryPage } from "./pages/try.js";
import { sentence } from "./words.js";

const PAGES = [
  { key: "calls", title: "Calls", draw: callsPage, allowed: () => may("review"),
    icon: "M3 12h3l3-8 5 16 3-8h4" },
  { key: "customers", title: "Customers", draw: customersPage, allowed: () => may("review"),
    icon: "M8 8a4 4 0 1 0 8 0 4 4 0 1 0-8 0M4 21c0-8 16-8 16 0" },
  { key: "fraud", title: "Fraud", draw: fraudPage, allowed: () => may("fraud") || may("review"),
    icon: "M12 3l8 3v6c0 5-4 8-8 9-4-1-8-4-8-9V6zM12 8v4M12 15.5v.5" },
  { key: "report", title: "Report", draw: reportPage, allowed: () => may("review"),
    icon: "M4 4v16h16M9 16v-4M13.5 16V7M18 16v-6" },
  { key: "try", title: "Try it", draw: tryPage, allowed: () => rights.enroll || rights.verify,
    icon: "M9 6a3 3 0 0 1 6 0v5a3 3 0 0 1-6 0zM5 11a7 7 0 0 0 14 0M12 18v3" },
];

const $ = (selector) => document.querySelector(selector);

function showPage() {
  if ($("#console").hidden) return;
  const [key, query] = location.hash.slice(1).split("?");
  const allowed = PAGES.filter((page) => page.allowed());
  const page = key ? allowed.find((each) => each.key === key) : allowed[0];
  $("nav").replaceChildren(...allowed.map((each) => link(each.key, {},
    { "aria-current": each === page && "page" },
    svg("svg", { viewBox: "0 0 24 24", "aria-hidden": true }, svg("path", { d: each.icon })),
    each.title)));
  document.title = page ? `${page.title} · Timbre` : "Timbre";
  $("main").replaceChildren(h("div.page", page
    ? page.draw(Object.fromEntries(new URLSearchParams(query)))
    : [heading("Not available"), empty("This token's rights do not include such a page.")]));
  $("main").focus({ preventScroll: true });
  scrollTo(0, 0);
}

function signOut(why = "") {
  token.forget();
  $("#console").hidden = true;
  $("main").replaceChildren();
  document.querySelectorAll("dialog").forEach((dialog) => dialog.close());
  $("#sign-in").hidden = false;
  $("#sign-in .error").textContent = why && sentence(why);
  $("#sign-in input").focus();
}

async function signIn() {
  try {
    const credential = await get("whoami");
    Object.assign(rights, credential.rights);
    $("#credential").textContent = [credential.name, credential.tenant].filter(Boolean).join(" · ");
    $("#rights").textContent = Object.keys(rights).filter((right) => rights[right]).join(", ");
  } catch (failure) {
    signOut(failure.message);
    return;
  }
  $("#sign-in").hidden = true;
  $("#console").hidden = false;
  showPage();
}

$("#sign-in form").addEventListener("submit", (event) => {
  event.preventDefault();
  const text = $("#sign-in input").value.trim();
  event.target.reset();
  token.set(text);
  if (/^[!-~]+$/.test(text)) signIn();
  else signOut("that is not a token");
});
$("#sign-out").addEventListener("click", () => signOut());
addEventListener("signedout", (event) => signOut(event.detail.message));
addEventListener("hashchange", showPage);

if (token.get()) signIn();
else signOut();
