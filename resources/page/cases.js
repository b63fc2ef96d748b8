// Runs an exported page: shows the one case that the address names, and handles the keys.

const player = new Player();
const cases = [...document.querySelectorAll(".case")];
const links = [...document.querySelectorAll("#cases a")];
let current = -1;

function showCase(number) {
  if (number === current || !cases[number]) return;
  cases[current]?.classList.remove("current");
  links[current]?.removeAttribute("aria-current");
  current = number;
  cases[current].classList.add("current");
  player.show(cases[current].querySelector(".stage"));
  showDecidingWords();
  if (!links.length) return;
  links[current].setAttribute("aria-current", "page");
  links[current].scrollIntoView({ block: "nearest" });
  byId("place").textContent = `${current + 1} of ${cases.length}`;
  byId("previous").disabled = current === 0;
  byId("next").disabled = current === cases.length - 1;
  scrollTo(0, 0);
}

/** A long reply opens at the words that the rules read. */
function showDecidingWords() {
  for (const words of cases[current].querySelectorAll(".case > .cards mark, .more[open] mark")) {
    words.parentElement.scrollTop = words.offsetTop - words.parentElement.clientHeight / 2;
  }
}

function goToCase(number) {
  if (!cases[number]) return;
  showCase(number);
  openList(false);
  location.replace(`#${cases[number].id}`);
}

function openList(open) {
  byId("place")?.setAttribute("aria-expanded", open);
  document.body.classList.toggle("listing", open);
}

const followAddress = () =>
  showCase(
    Math.max(
      cases.findIndex((section) => `#${section.id}` === location.hash),
      0,
    ),
  );

const KEYS = {
  " ": () => player.toggle(),
  arrowleft: ({ shiftKey }) => (shiftKey ? player.go(player.clock.time - 1) : player.clock.step(-1)),
  arrowright: ({ shiftKey }) => (shiftKey ? player.go(player.clock.time + 1) : player.clock.step(1)),
  m: () => player.mute(),
  l: () => byId("repeat").click(),
  j: () => goToCase(current + 1),
  k: () => goToCase(current - 1),
  escape: () => openList(false),
};

addEventListener("keydown", (event) => {
  const action = KEYS[event.key.toLowerCase()];
  const isTaken = event.target.matches(event.key === " " ? "button, summary, select" : "select");
  if (!action || isTaken || event.ctrlKey || event.metaKey || event.altKey) return;
  event.preventDefault();
  action(event);
});

addEventListener("click", (event) => {
  const control = event.target.closest("button, summary, #cases a");
  if (!control) return;
  // After a click, Space should play, and not press the same thing again.
  if (event.detail) control.blur();
  if (control.matches("a")) {
    event.preventDefault();
    goToCase(links.indexOf(control));
  } else if (control.matches(".when")) {
    player.go(Number(control.dataset.start), { stop: true });
    player.element.scrollIntoView({ block: "nearest" });
  } else if (control.matches(".views button")) player.go(player.clock.time, { view: control.dataset.view });
  else if (control.id === "previous") goToCase(current - 1);
  else if (control.id === "next") goToCase(current + 1);
  else if (control.id === "place") openList(!document.body.classList.contains("listing"));
});

byId("speed").addEventListener("change", (event) => event.target.matches(":hover") && event.target.blur());
addEventListener("toggle", (event) => event.target.matches(".more") && showDecidingWords(), true);
addEventListener("hashchange", followAddress);
followAddress();
