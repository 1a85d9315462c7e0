// Figures and elements. Text reaches the document only through `append` and `textContent`, so it stays text.

const UNITS = [["d", 86400], ["h", 3600], ["m", 60], ["s", 1]];

/** As plimsoll writes a time everywhere: `1h30m`. */
function clock(seconds) {
  let rest = Math.abs(Math.round(seconds)), text = "";
  for (const [symbol, unit] of UNITS) {
    if (rest >= unit) text += Math.floor(rest / unit) + symbol;
    rest %= unit;
  }
  return (seconds < 0 ? "-" : "") + (text || "0s");
}

const FIGURE = new Intl.NumberFormat("en-US", { maximumFractionDigits: 2 });
const SHORT_FIGURE = new Intl.NumberFormat("en-US", { notation: "compact", maximumFractionDigits: 2 });
const counted = (count, noun) => `${FIGURE.format(count)} ${noun}${count === 1 ? "" : "s"}`;

/** @param {string} name A tag and its classes: `p.faint`. @param {...(Node | string | false | undefined)} children */
function element(name, ...children) {
  const [tag, ...classes] = name.split(".");
  const made = document.createElement(tag);
  made.classList.add(...classes);
  made.append(...children.filter(Boolean));
  return made;
}

function button(label, onclick) {
  return Object.assign(element("button.link", label), { type: "button", onclick });
}

const find = (selector) => document.querySelector(selector);
