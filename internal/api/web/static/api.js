// Calls to the server. Paths are relative, so the page also works under a proxy's prefix.

/** A refusal from the server, or with status 0 a failure to reach it. */
export class ApiError extends Error {
  /**
   * @param {number} status
   * @param {string} body
   */
  constructor(status, body) {
    const { code, message } = explain(status, body);
    super(message);
    this.status = status;
    this.code = code;
  }

  /** @returns {boolean} whether the same call may work in a moment */
  get passing() {
    return [0, 429, 502, 503, 504].includes(this.status);
  }
}

/**
 * @param {number} status
 * @param {string} body
 * @returns {{code: string, message: string}}
 */
function explain(status, body) {
  try {
    const { code, detail, error } = JSON.parse(body);
    const message = Array.isArray(detail) ? detail.map((d) => `${d.loc.at(-1)}: ${d.msg}`).join("; ") : (detail ?? error.message);
    return { code, message };
  } catch {
    return { code: "", message: status ? `The server answered with status ${status}.` : "The server cannot be reached." };
  }
}

// The token lasts as long as the tab.
const TOKEN = "quire.token";

/** @param {string} token */
export function useToken(token) {
  sessionStorage.setItem(TOKEN, token);
}

/** @returns {Record<string, string>} */
export function credentials() {
  const token = sessionStorage.getItem(TOKEN);
  return token ? { Authorization: `Bearer ${token}` } : {};
}

/**
 * @param {string} path
 * @param {RequestInit} [init]
 * @returns {Promise<Response>}
 */
export async function call(path, init = {}) {
  const response = await fetch(path, { ...init, headers: credentials() }).catch((/** @type {unknown} */ cause) => {
    throw init.signal?.aborted ? cause : new ApiError(0, "");
  });
  if (!response.ok) throw new ApiError(response.status, await response.text());
  return response;
}

/**
 * Posts a form. Only XMLHttpRequest reports an upload's progress.
 * @param {string} path
 * @param {FormData} form
 * @param {AbortSignal} signal
 * @param {(share: number) => void} onProgress
 * @returns {Promise<string>} the reply's body
 */
export function upload(path, form, signal, onProgress) {
  return new Promise((resolve, reject) => {
    const request = new XMLHttpRequest();
    request.open("POST", path);
    for (const [name, value] of Object.entries(credentials())) request.setRequestHeader(name, value);
    request.upload.onprogress = (event) => onProgress(event.loaded / event.total);
    request.onloadend = () => {
      if (request.status >= 200 && request.status < 300) resolve(request.responseText);
      else reject(new ApiError(request.status, request.responseText));
    };
    signal.addEventListener("abort", () => request.abort());
    request.send(form);
  });
}
