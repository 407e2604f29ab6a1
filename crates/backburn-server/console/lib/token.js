// The token lives for as long as the tab. Unlike a cookie, it reaches no other port of the same host.

const KEY = "backburn-token";

export const token = () => sessionStorage.getItem(KEY);

/** @param {string} value */
export function keepToken(value) {
  sessionStorage.setItem(KEY, value);
}

export function forgetToken() {
  sessionStorage.removeItem(KEY);
}

/** The token in a sign-in link, if the text is one. @param {string} link */
export const tokenIn = (link) => /#token=([^&\s]+)/.exec(link)?.[1];

/** Moves a sign-in link's token out of the address bar. Says whether there was one. */
export function takeTokenFromAddress() {
  const found = tokenIn(location.hash);
  if (!found) return false;
  keepToken(found);
  history.replaceState(null, "", location.pathname);
  return true;
}
