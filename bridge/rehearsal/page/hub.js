// The page's side of both hubs. Replies are drawn from the server's own view of the turn, so
// that damaged, missing or replayed frames need no reader here.
import { config } from "./shared.js";

const streaming = config.hub === "streamhub";
const TONES = { "Quick response": "Chat", "Think deeper": "Reasoning" };
const frame = (...records) => records.map((record) => JSON.stringify(record) + "\x1e").join("");
const item = (content) => ({ type: 2, invocationId: "0", item: content });

let socket = null;
let greeted = null;
let invocations = 0;

export function connect() {
  if (socket && socket.readyState <= WebSocket.OPEN) return greeted;
  const path = `m365Copilot/${streaming ? "StreamHub" : "Chathub"}/user-id@tenant-id`;
  const fresh = new WebSocket(`${config.sockets}/${path}?access_token=${config.token}`);
  socket = fresh;
  invocations = 0;
  greeted = new Promise((resolve, reject) => {
    fresh.onopen = () => fresh.send(frame({ protocol: "json", version: 1 }));
    fresh.onclose = () => reject(new Error("The hub closed the socket."));
    fresh.onmessage = () => {
      fresh.onmessage = null;
      const call = { type: 4, target: "stream", invocationId: "1", streamIds: ["0"] };
      if (streaming) fresh.send(frame({ ...call, arguments: [] }));
      resolve();
    };
  });
  return greeted;
}

export async function ask({ request: requestId, conversation: conversationId, text, work, mode }) {
  if (config.socket === "per_turn") socket?.close();
  await connect();
  const message = { author: "user", text: text.replaceAll("<", "&lt;").replaceAll(">", "&gt;") };
  if (streaming) {
    const topicId = `/conversations/${conversationId}`;
    const gpts = work ? [{ id: "bizchat-as-gpt-scenario" }] : [];
    const chatStreamRequest = { requestId, conversationId, message, gpts };
    socket.send(frame(item({ type: "subscribe", topicId, action: "create" })));
    socket.send(frame(item({ type: "chat_request", topicId, chatStreamRequest })));
  } else {
    const request = { tone: TONES[mode] ?? "Magic", message: { ...message, requestId } };
    socket.send(
      frame(
        { type: 4, target: "chat", invocationId: String(invocations++), arguments: [request] },
        { type: 1, target: "Metrics", arguments: [{ Timestamps: {} }] },
      ),
    );
  }
}

export function sayStop() {
  if (socket?.readyState !== WebSocket.OPEN) return;
  const call = { type: 1, target: "stop", invocationId: String(invocations++), arguments: [{}] };
  socket.send(frame(streaming ? item({ type: "stop" }) : call));
}
