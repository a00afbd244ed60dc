// The editor with its agent popup, and the Send and Stop buttons.
import { mountEditor } from "./editor.js";
import { button, config, element, sleep } from "./shared.js";

const editorSlot = document.getElementById("editor-slot");
const buttonSlot = document.getElementById("button-slot");
const limit = config.dead_editor ? 0 : config.editor_limit;

export class Composer {
  #root;
  #editor;
  #text = "";
  #agent = "";
  #running = false;
  #enabling;
  #popup = element("div", { role: "listbox" });
  #send;
  #stop;

  constructor({ send, stop }) {
    const submit = () => this.#send.isConnected && !this.#send.disabled && send(this.#message());
    this.#send = button("Send", submit, { type: "submit", class: "fai-SendButton" });
    this.#stop = button("Stop generating", stop);
    const submitOnEnter = (event) => {
      if (event.key !== "Enter" || event.shiftKey) return;
      event.preventDefault();
      event.stopPropagation();
      submit();
    };
    editorSlot.addEventListener("keydown", submitOnEnter, { capture: true });
  }

  /** Put up a new editor, and replace it as often as the options say. */
  async build() {
    this.#mount();
    for (let left = config.editor_rebuilds; left > 0; left--) {
      await sleep(config.rebuild_interval);
      this.#mount();
    }
  }

  async clear() {
    if (config.clear_delay) await sleep(config.clear_delay);
    this.#editor.setText("");
  }

  show({ running, busy }) {
    this.#running = running;
    const placeholder = busy ? "Research is ongoing" : "Message the stand-in";
    this.#root.setAttribute("aria-placeholder", placeholder);
    this.#showButton();
  }

  #mount() {
    const root = element("span", {
      id: "m365-chat-editor-target-element",
      role: "textbox",
      contenteditable: "true",
      "aria-placeholder": "Message the stand-in",
    });
    this.#root = root;
    editorSlot.replaceChildren(root);
    this.#editor = mountEditor(root, (text) => root === this.#root && this.#changed(text));
    this.#changed("");
  }

  #changed(text) {
    if (text.length > limit) return this.#editor.setText(text.slice(0, limit));
    if (text && !this.#text) this.#enableSendLater();
    this.#text = text;
    if (!text.startsWith(`@${this.#agent}`)) this.#agent = "";
    this.#offerAgents();
    this.#showButton();
  }

  #message() {
    const mention = this.#agent ? `@${this.#agent} ` : "";
    return { agent: this.#agent, text: this.#text.slice(mention.length) };
  }

  #enableSendLater() {
    const setDisabled = (disabled) => {
      this.#send.disabled = disabled;
      this.#send.setAttribute("aria-disabled", disabled);
    };
    clearTimeout(this.#enabling);
    setDisabled(config.send_delay > 0);
    this.#enabling = setTimeout(setDisabled, config.send_delay * 1000, false);
  }

  #showButton() {
    const wanted = this.#running ? this.#stop : this.#text ? this.#send : null;
    if (buttonSlot.firstChild !== wanted) buttonSlot.replaceChildren(...(wanted ? [wanted] : []));
  }

  #offerAgents() {
    const typed = /^@(\w*)$/.exec(this.#text)?.[1].toLowerCase();
    const fits = (name) => typed !== undefined && name.toLowerCase().startsWith(typed);
    this.#popup.replaceChildren(...config.agents.filter(fits).map((name) => this.#option(name)));
    if (this.#popup.firstChild) document.body.append(this.#popup);
    else this.#popup.remove();
  }

  #option(name) {
    const click = ({ isTrusted }) => {
      if (!isTrusted) return;
      this.#agent = name;
      this.#editor.setText(`@${name} `);
    };
    const keepFocus = (event) => event.preventDefault();
    return element("div", { role: "option", mousedown: keepFocus, click }, name);
  }
}
