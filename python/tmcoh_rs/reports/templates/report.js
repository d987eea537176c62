"use strict";

const { settings, first, names } = JSON.parse(document.getElementById("data").textContent);
const [modelMenu, kMenu, countMenu] = ["model", "k", "count"].map((id) => document.getElementById(id));

// `append` makes a text node of each string, so no word or tweet is ever read as markup.
function element(tag, className, ...children) {
  const made = document.createElement(tag);
  made.className = className;
  made.append(...children);
  return made;
}

function percent(share) {
  if (share === null) return "–";
  return share > 0 && share < 0.001 ? "<0.1%" : `${(100 * share).toFixed(share < 0.1 ? 1 : 0)}%`;
}

function topicRow(topic, place, setting) {
  const [id, coherence, words, share, authorShare, recurs, flags] = topic;
  const number = (text) => element("td", "number", text);
  const tweets = (setting.examples?.[id] ?? []).map((text) => {
    const quote = element("blockquote", "", text);
    quote.dir = "auto";
    return quote;
  });
  const labels = flags.map((flag) => element("span", "flag", flag));
  return element(
    "tr",
    "",
    number(place + 1),
    number(id),
    number(coherence.toFixed(2)),
    element("td", "words", element("span", "", words), ...labels, ...tweets),
    number(percent(share)),
    number(percent(authorShare)),
    number(`${recurs} of ${setting.repeats}`),
  );
}

function showTopics() {
  const setting = settings.find((s) => s.model === modelMenu.value && s.k === Number(kMenu.value));
  const rows = setting.topics.slice(0, Number(countMenu.value));
  document.querySelector("#topic-table tbody").replaceChildren(
    ...rows.map((topic, place) => topicRow(topic, place, setting)),
  );
  const which = setting.repeats > 1 ? `The best of ${setting.repeats} repeats. ` : "";
  document.getElementById("shown").replaceChildren(
    `${which}For all its topics, with example tweets: `,
    element("code", "", setting.command),
  );
}

function listKs(wanted) {
  const ks = settings.filter((s) => s.model === modelMenu.value).map((s) => s.k);
  kMenu.replaceChildren(...ks.map((k) => new Option(k)));
  kMenu.value = ks.reduce((a, b) => (Math.abs(b - wanted) < Math.abs(a - wanted) ? b : a));
  showTopics();
}

const models = new Set(settings.map((s) => s.model));
modelMenu.append(...[...models].map((model) => new Option(names[model], model)));
modelMenu.value = first.model;
listKs(first.k);
modelMenu.addEventListener("change", () => listKs(Number(kMenu.value)));
kMenu.addEventListener("change", showTopics);
countMenu.addEventListener("change", showTopics);
