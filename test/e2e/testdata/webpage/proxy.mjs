// Stands before the server, under a prefix, and can lose it or keep replies waiting.

import { once } from "node:events";
import { createServer, request } from "node:http";

export const PREFIX = "/ocr";

export async function startProxy(target) {
  const proxy = { away: false, hold: Promise.resolve(), port: 0, close: () => server.close().closeAllConnections() };
  const server = createServer(async (from, to) => {
    if (proxy.away) return from.socket.destroy();
    if (from.url?.includes("/result")) await proxy.hold;
    const call = request(target + from.url?.slice(PREFIX.length), { method: from.method, headers: from.headers }, (reply) => {
      reply.pipe(to.writeHead(Number(reply.statusCode), reply.headers));
    });
    from.pipe(call).on("error", () => from.socket.destroy());
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  proxy.port = Object(server.address()).port;
  return proxy;
}
