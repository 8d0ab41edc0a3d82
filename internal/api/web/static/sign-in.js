// Asks for a token whenever the server wants one.

import { credentials, server, useToken } from "./api.js";
import { byId } from "./dom.js";

const form = byId("sign-in", HTMLFormElement);
const token = byId("token", HTMLInputElement);
const signOut = byId("sign-out", HTMLButtonElement);

server.addEventListener("unauthorised", () => {
  byId("wrong-token", HTMLElement).hidden = !credentials().Authorization;
  if (!form.hidden) return;
  form.hidden = false;
  signOut.hidden = true;
  token.select();
  token.focus();
});
form.addEventListener("submit", (event) => {
  event.preventDefault();
  form.hidden = true;
  signOut.hidden = false;
  useToken(token.value.trim());
});
signOut.hidden = !credentials().Authorization;
signOut.addEventListener("click", () => {
  useToken("");
  location.reload();
});
