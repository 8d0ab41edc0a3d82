// Calls to the server. Paths are relative, so the page also works under a prefix.

/** A refusal from the server, or with status 0 a failure to reach it. */
export class ApiError extends Error {
  /**
   * @param {number} status
   * @param {string} code
   * @param {string} message
   */
  constructor(status, code, message) {
    super(message);
    this.status = status;
    this.code = code;
  }

  /** @returns {boolean} whether the server, or its storage, is not there. A proxy's answer has no code. */
  get away() {
    return this.status === 0 || this.code === "unavailable" || (!this.code && [502, 503, 504].includes(this.status));
  }
}

/**
 * @param {number} status
 * @param {string} body
 * @returns {ApiError}
 */
function refusal(status, body) {
  try {
    const { code = "", detail } = JSON.parse(body);
    return new ApiError(status, code, Array.isArray(detail) ? detail.map((d) => d.msg).join("; ") : detail.trim());
  } catch {
    return new ApiError(status, status === 413 ? "too_large" : "", `The server answered with status ${status}.`);
  }
}

/** Tells of "away", "back", "unauthorised" and "token". */
export const server = new EventTarget();

// The token lasts as long as the tab.
const TOKEN = "quire.token";

/** @param {string} token */
export function useToken(token) {
  sessionStorage.setItem(TOKEN, token);
  server.dispatchEvent(new Event("token"));
}

/** @returns {Record<string, string>} */
export function credentials() {
  // A header is bytes, and browsers refuse any other letters in one.
  const token = String.fromCharCode(...new TextEncoder().encode(sessionStorage.getItem(TOKEN) ?? ""));
  return token ? { Authorization: `Bearer ${token}` } : {};
}

/**
 * @param {string} path
 * @param {RequestInit} [init]
 * @returns {Promise<Blob>} the whole body
 */
export async function call(path, init = {}) {
  let response, body;
  try {
    response = await fetch(path, { ...init, headers: { ...init.headers, ...credentials() } });
    body = await response.blob();
  } catch (cause) {
    throw cause instanceof DOMException && cause.name === "AbortError" && init.signal?.aborted ? cause : refusal(0, "");
  }
  if (!response.ok) throw refusal(response.status, await body.text());
  return body;
}

const RETRY_MS = 1000;
let lastAway = -Infinity;

/**
 * @param {number} ms
 * @returns {Promise<void>}
 */
export function sleep(ms) {
  return new Promise((resolve) => setTimeout(resolve, ms));
}

/**
 * Tries again for as long as the server is away, is busy or wants a token.
 * @template T
 * @param {() => Promise<T>} attempt
 * @param {AbortSignal} [signal]
 * @returns {Promise<T>}
 */
export async function retrying(attempt, signal) {
  for (;;) {
    signal?.throwIfAborted();
    const sent = credentials().Authorization;
    try {
      const value = await attempt();
      // With only its storage away, some calls work while others go on failing.
      if (performance.now() - lastAway > 1.5 * RETRY_MS) server.dispatchEvent(new Event("back"));
      return value;
    } catch (error) {
      if (!(error instanceof ApiError) || signal?.aborted) throw error;
      if (error.status === 401) {
        if (sent === credentials().Authorization) await nextToken();
        continue;
      }
      if (error.away) {
        lastAway = performance.now();
        server.dispatchEvent(new Event("away"));
      } else if (error.status !== 429) throw error;
      await sleep(RETRY_MS);
    }
  }
}

/** @returns {Promise<unknown>} */
function nextToken() {
  server.dispatchEvent(new Event("unauthorised"));
  return new Promise((resolve) => server.addEventListener("token", resolve, { once: true }));
}

/**
 * @param {string} path
 * @param {RequestInit} [init]
 * @returns {Promise<Blob>}
 */
export function getFile(path, init = {}) {
  return retrying(() => call(path, init), init.signal ?? undefined);
}

/**
 * @param {string} path
 * @param {AbortSignal} [signal]
 * @returns {Promise<any>}
 */
export async function getJSON(path, signal) {
  return JSON.parse(await (await getFile(path, { signal })).text());
}

/**
 * Posts a form. Only XMLHttpRequest reports an upload's progress.
 * @param {string} path
 * @param {FormData} form
 * @param {{key: string, signal: AbortSignal, onProgress: (share: number) => void}} how
 * @returns {Promise<any>}
 */
export function upload(path, form, { key, signal, onProgress }) {
  return new Promise((resolve, reject) => {
    const request = new XMLHttpRequest();
    request.open("POST", path);
    for (const [name, value] of Object.entries({ "Idempotency-Key": key, ...credentials() })) request.setRequestHeader(name, value);
    request.upload.onprogress = (event) => onProgress(event.loaded / event.total);
    request.onloadend = () => {
      if (request.status === 202) resolve(JSON.parse(request.responseText));
      else reject(refusal(request.status, request.responseText));
    };
    signal.addEventListener("abort", () => request.abort());
    request.send(form);
  });
}
