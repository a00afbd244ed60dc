export const config = JSON.parse(document.getElementById("config").textContent);

const JAPANESE = {
  Send: "送信",
  "Stop generating": "生成を停止する",
  "New chat": "新しいチャット",
  "Copy Response": "応答をコピー",
  Regenerate: "再生成",
};

export const label = (english) => (config.language === "ja" && JAPANESE[english]) || english;

export const sleep = (seconds) => new Promise((wake) => setTimeout(wake, seconds * 1000));

/** Strings among the children become text nodes, so nothing is ever parsed as HTML. */
export function element(tag, attributes = {}, ...children) {
  const node = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") node.addEventListener(name, value);
    else node.setAttribute(name, value);
  }
  node.append(...children.filter(Boolean));
  return node;
}

export function button(name, click, attributes = {}) {
  return element("button", { "aria-label": label(name), click, ...attributes }, label(name));
}

export async function post(path, body) {
  return (await fetch(path, { method: "POST", body })).json();
}

/** The stand-in closes this socket with a code of its own when the page is out of date. */
export function onReload(reload) {
  const socket = new WebSocket(`${config.sockets}/reload?edition=${config.edition}`);
  socket.onclose = ({ code }) => code === 4000 && reload();
}
