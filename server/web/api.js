// The daemon's HTTP API, under the token that this tab signed in with.

export class Failure extends Error {
  constructor(code, message) {
    super(message);
    this.code = code;
  }
}

export const token = {
  get: () => sessionStorage.getItem("token"),
  set: (text) => sessionStorage.setItem("token", text),
  forget: () => sessionStorage.removeItem("token"),
};

// A template tag that escapes each value as one segment: path`speakers/${id}`.
export function path(parts, ...values) {
  if (values.some((value) => value === "." || value === "..")) {
    throw new Failure("invalid", "a browser cannot name this id; use the timbre command");
  }
  return String.raw(parts, ...values.map(encodeURIComponent));
}

// Leaves out the empty fields.
export function queryText(fields) {
  return Object.entries(fields)
    .filter(([, value]) => value)
    .map(([name, value]) => `${name}=${encodeURIComponent(value)}`)
    .join("&");
}

export async function request(method, where, fields = {}, body = null) {
  const response = await fetch(`v1/${where}?${queryText(fields)}`, {
    method,
    body,
    headers: { Authorization: `Bearer ${token.get()}` },
  }).catch(() => {
    throw new Failure("unavailable", "the daemon does not answer");
  });
  if (response.ok) return response.status === 204 ? null : response.json();
  const { code, message } = await response.json().catch(() => (
    { code: "unavailable", message: `the server answered with status ${response.status}` }));
  const failure = new Failure(code, message);
  if (code === "unauthenticated") dispatchEvent(new CustomEvent("signedout", { detail: failure }));
  throw failure;
}

export const get = (where, fields) => request("GET", where, fields);

// Gives null in place of the failure "not found".
export const find = (where) => get(where).catch((failure) => {
  if (failure.code !== "not_found") throw failure;
  return null;
});

// One page of the audit log, newest first.
export const audit = (filters) => get("audit", { newest_first: true, limit: 50, ...filters });

// The credential's rights. They only choose what is shown: the daemon enforces them.
export const rights = {};

export const may = (right) => rights[right] || rights.admin;
