// The connection. The link's token, after the "#", decides whether this is the host's page, a seat or the door.

const [mainElement, alertElement] = ["main", "#alert"].map((selector) => document.querySelector(selector));
const PAGES = { host: hostPage, visitor: joinPage, seat: seatPage };
const token = location.hash.slice(1) || sessionStorage.getItem("host");
let socket, alertTimer;

function say(text, seconds) {
  clearTimeout(alertTimer);
  Object.assign(alertElement, { textContent: text, hidden: !text });
  if (seconds) alertTimer = setTimeout(() => say(""), 1000 * seconds);
}

function send(message) {
  if (socket.readyState === WebSocket.OPEN) socket.send(JSON.stringify(message));
}

function leave({ seat, reason, unknown }) {
  socket.onclose = null;
  if (seat) {
    localStorage.setItem(token, seat); // so that the join link leads back to the same seat
    return location.replace(`#${seat}`);
  }
  const joinToken = unknown && Object.keys(localStorage).find((key) => localStorage.getItem(key) === token);
  if (joinToken) {
    localStorage.removeItem(joinToken); // The seat was freed, so its player may take another.
    return location.replace(`#${joinToken}`);
  }
  say("");
  mainElement.replaceChildren(card("farewell", "No seat", html("p", {}, reason ?? unknown)));
}

function connect() {
  let page, status;
  socket = new WebSocket(new URL(`socket/${encodeURIComponent(token)}`, location).href.replace("http", "ws"));
  socket.onmessage = ({ data }) => {
    const message = JSON.parse(data);
    if (message.type === "farewell") return leave(message);
    if (message.type === "description") {
      if (message.kind === "host") {
        // The host's page may be on a projector, so its token leaves the address bar.
        sessionStorage.setItem("host", token);
        history.replaceState(null, "", location.pathname);
      }
      document.title = message.scenario;
      setText(document.querySelector("#who"), message.scenario);
      page = PAGES[message.kind](message, send, token);
      mainElement.replaceChildren(page.element);
      return say("");
    }
    status = message.status;
    const ending = status === "running" ? "" : `, ${status}`;
    setText(document.querySelector("#progress"), `step ${message.step} of ${message.steps}${ending}`);
    if (message.refusal) say(sentence(message.refusal), 3);
    page.update(message);
  };
  socket.onclose = () => {
    page?.stop?.();
    if (status === "ended") say("The connection has closed.", 5);
    else if (status) say("The connection is lost. Trying again.");
    setTimeout(connect, 1000);
  };
}

addEventListener("hashchange", () => location.reload());
if (!token) mainElement.replaceChildren(html("p", {}, "This page needs the whole link that the host gives out."));
else if (localStorage.getItem(token)) location.replace(`#${localStorage.getItem(token)}`);
else connect();
