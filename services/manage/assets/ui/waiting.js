// Shows that requests are under way: a bar at once, and words if they are slow.

const slowMilliseconds = 1500;
const status = document.getElementById("waiting");
let pending = 0;
let timer = 0;

/** @template T @param {Promise<T>} request */
export async function whileWaiting(request) {
  if (pending++ === 0) {
    status.classList.add("on");
    timer = setTimeout(() => (status.textContent = "Waiting for the server…"), slowMilliseconds);
  }
  try {
    return await request;
  } finally {
    if (--pending === 0) {
      clearTimeout(timer);
      status.classList.remove("on");
      status.textContent = "";
    }
  }
}
